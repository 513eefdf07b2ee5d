// By hand, with the exponent shifted down first and no branch: the form that worked on Radeon.
vec2 decode_halves(uint word) {
    uvec2 bits = uvec2(word, word >> 16);
    uvec2 exponent = bits >> 10 & 31u;
    uvec2 fraction = bits & 0x3FFu;
    uvec2 subnormal = uvec2(equal(exponent, uvec2(0u)));
    uvec2 widened = exponent + 112u + 112u * uvec2(equal(exponent, uvec2(31u)));
    uvec2 size = subnormal * floatBitsToUint(vec2(fraction) * 5.9604644775390625e-8)
        + (1u - subnormal) * (widened << 23 | fraction << 13);
    return uintBitsToFloat((bits & 0x8000u) << 16 | size);
}
