// The divisor stays in the range where division has to be accurate.
vec4 sigmoid(vec4 x) {
    return 1.0 / (1.0 + exp(-max(x, -80.0)));
}
