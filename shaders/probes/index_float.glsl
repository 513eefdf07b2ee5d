// Whole numbers divided as floats, as kernels turn a flat index into coordinates.
#include "whole_division"

#when divisor=memory
vec4 probe(vec4 a, vec4 b) {
    return whole_$operation(a, b);
}
#end
#when divisor=uniform
uniform vec4 divisors;

vec4 probe(vec4 a) {
    return whole_$operation(a, divisors);
}
#end
#when divisor=literal
vec4 probe(vec4 a) {
    return whole_$operation(a, vec4($divisors));
}
#end

#include "probe_main"
