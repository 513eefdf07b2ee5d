// Lane k takes byte k of its word, with no signed shift.
ivec4 signed_bytes(uvec4 words) {
    return ivec4((words >> uvec4(0u, 8u, 16u, 24u) & 0xFFu) ^ 0x80u) - 128;
}
