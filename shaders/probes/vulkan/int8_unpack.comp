// Splits 16-bit values into signed bytes, as llama.cpp reads Q8_0 weights. Even lanes take the low byte.
#needs int8 int16
#include "byte_unpack"

vec4 probe(i16vec4 pairs) {
    return vec4(bytes_of(pairs.x).x, bytes_of(pairs.y).y, bytes_of(pairs.z).x, bytes_of(pairs.w).y);
}

#include "typed_main"
