// Quotients in the first two lanes and remainders in the others, signed and unsigned. A compiler turns a literal
// divisor into a multiplication, and some GPUs divide integers as floats.
ivec4 split(ivec4 x, ivec4 y) {
    return ivec4(x.x / y.x, uint(x.y) / uint(y.y), x.z % y.z, uint(x.w) % uint(y.w));
}

#when divisor=memory
ivec4 probe(ivec4 a, ivec4 b) {
    return split(a, b);
}
#end
#when divisor=uniform
uniform ivec4 divisors;

ivec4 probe(ivec4 a) {
    return split(a, divisors);
}
#end
#when divisor=literal
ivec4 probe(ivec4 a) {
    return split(a, ivec4($divisors));
}
#end

#include "probe_main"
