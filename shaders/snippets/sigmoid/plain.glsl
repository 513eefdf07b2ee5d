// Far below zero, this needs exp to overflow to infinity, and one over infinity to be zero.
vec4 sigmoid(vec4 x) {
    return 1.0 / (1.0 + exp(-x));
}
