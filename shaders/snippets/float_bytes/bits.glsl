// Exact.
vec4 float_bytes(float value) {
    return vec4(uvec4(floatBitsToUint(value)) >> uvec4(0u, 8u, 16u, 24u) & 0xFFu);
}
