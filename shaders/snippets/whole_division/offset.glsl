// Half a step keeps the quotient away from whole numbers. It needs no integers, and holds for x below about a million.
vec4 whole_floor(vec4 x, vec4 y) {
    return floor((x + 0.5) / y);
}

vec4 whole_ceil(vec4 x, vec4 y) {
    return ceil((x - 0.5) / y);
}

vec4 whole_mod(vec4 x, vec4 y) {
    return x - y * whole_floor(x, y);
}
