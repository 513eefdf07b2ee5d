// Bytes straight from a buffer, which must keep their sign as they widen.
#needs int8

#when operation=widen
ivec4 probe(i8vec4 a, i8vec4 b) { return ivec4(a) * ivec4(b); }
#otherwise
i8vec4 probe(i8vec4 a, i8vec4 b) { return (a & int8_t(15)) - (b >> 4); }
#end

#include "typed_main"
