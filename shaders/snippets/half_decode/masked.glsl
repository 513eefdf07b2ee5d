// By hand, comparing the exponent where it stands. Godot found this wrong on Radeon's OpenGL.
float decode_half(uint bits) {
    uint exponent = bits & 0x7C00u;
    uint fraction = bits & 0x3FFu;
    uint sign_bit = (bits & 0x8000u) << 16;
    if (exponent == 0u) return uintBitsToFloat(sign_bit | floatBitsToUint(float(fraction) * 5.9604644775390625e-8));
    uint widened = exponent == 0x7C00u ? 0x3FC00u : exponent + 0x1C000u;
    return uintBitsToFloat(sign_bit | (widened | fraction) << 13);
}

vec2 decode_halves(uint word) {
    return vec2(decode_half(word), decode_half(word >> 16));
}
