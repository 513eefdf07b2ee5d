// Whether a NaN test tells NaN from every other value.
#include "nan_test"

uvec4 probe(vec4 a) {
    return uvec4(is_nan(a));
}

#include "probe_main"
