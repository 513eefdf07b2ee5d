// Exact, for operands that are not negative. TensorFlow.js's convolutions changed to this.
vec4 whole_floor(vec4 x, vec4 y) {
    return vec4(ivec4(x) / ivec4(y));
}

vec4 whole_ceil(vec4 x, vec4 y) {
    return vec4((ivec4(x) + ivec4(y) - 1) / ivec4(y));
}

vec4 whole_mod(vec4 x, vec4 y) {
    return vec4(ivec4(x) % ivec4(y));
}
