// log of zero and of negative numbers, which GLSL leaves undefined.
#when log_guard=select
uniform float not_a_number;
uniform float infinity;
#end

vec4 probe(vec4 a) {
#when log_guard=none
    return log(a);
#otherwise
    return mix(mix(log(a), vec4(-infinity), equal(a, vec4(0.0))), vec4(not_a_number), lessThan(a, vec4(0.0)));
#end
}

#include "probe_main"
