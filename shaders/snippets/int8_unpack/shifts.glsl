// Lane k takes byte k of its word. Shifting back down spreads the sign.
ivec4 signed_bytes(uvec4 words) {
    return ivec4(words << uvec4(24u, 16u, 8u, 0u)) >> 24;
}
