// The swept function, from the same file that the builtin checks use.
#when format=fp16
#needs float16
#end

#when function=packHalf2x16
#needs pack16
// Widened by integer operations, which no compiler can cancel against the packing.
float under_test(float x) {
    uint half_bits = packHalf2x16(vec2(x, 0.0));
    uint size = half_bits & 0x7FFFu;
    uint normal = (size << 13) + (size >= 0x7C00u ? 0x70000000u : 0x38000000u);
    uint subnormal = floatBitsToUint(float(size) * 5.9604644775390625e-8);
    return uintBitsToFloat((half_bits & 0x8000u) << 16 | (size < 0x400u ? subnormal : normal));
}
#otherwise
#include "builtin/$group"

float under_test(float x) {
    return float(op_$function($F(x)));
}
#end
