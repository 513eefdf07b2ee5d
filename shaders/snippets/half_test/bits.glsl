// A half is valid unless its exponent field is all ones. This holds whatever the GPU makes of NaN and infinity.
bvec2 valid_halves(uint word) {
    return notEqual(uvec2(word, word >> 16) & 0x7C00u, uvec2(0x7C00u));
}
