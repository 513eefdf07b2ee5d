// The plain formulas. Division may be 2.5 ULP off, so n / n can fall below 1, and mod(n, n) can be n.
vec4 whole_floor(vec4 x, vec4 y) {
    return floor(x / y);
}

vec4 whole_ceil(vec4 x, vec4 y) {
    return ceil(x / y);
}

vec4 whole_mod(vec4 x, vec4 y) {
    return mod(x, y);
}
