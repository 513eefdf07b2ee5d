// The remainder of a negative integer, which GLSL leaves undefined.
ivec4 probe(ivec4 a, ivec4 b) {
#when remainder=operator
    return a % b;
#otherwise
    return a - b * (a / b);
#end
}

#include "probe_main"
