// The plain way. It failed on some Mali and Adreno parts.
float16_t lane(f16vec4 halves, uint index) {
    return halves[index];
}
