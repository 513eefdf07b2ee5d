// What a sum kept of its small operand, and what it lost. Algebra says all and nothing; rounding says otherwise.
#include "rounded_sum"

vec4 probe(vec4 a, vec4 b) {
    vec4 kept = rounded_sum(rounded_sum(a, b), -a);
    return vec4(kept.xy, b.zw - kept.zw);
}

#include "probe_main"
