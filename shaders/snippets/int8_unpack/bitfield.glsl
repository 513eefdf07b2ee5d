// Lane k takes byte k of its word.
#needs bit_functions
ivec4 signed_bytes(uvec4 words) {
    ivec4 bits = ivec4(words);
    return ivec4(
        bitfieldExtract(bits.r, 0, 8), bitfieldExtract(bits.g, 8, 8),
        bitfieldExtract(bits.b, 16, 8), bitfieldExtract(bits.a, 24, 8));
}
