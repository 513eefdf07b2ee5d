// One multiplication at a chosen precision. The max changes no value: Mesa narrows no operation that stands alone.
#when precision=mediump
#needs mediump
#end

vec4 probe(vec4 a, vec4 b) {
    $precision vec4 x = a;
    $precision vec4 y = b;
    $precision vec4 product = max(x * y, y);
    return product;
}

#include "probe_main"
