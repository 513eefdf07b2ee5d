// ExecuTorch's cure. Beyond 15, tanh is 1 to the last bit of a float.
vec4 squash(vec4 x) {
    return tanh(clamp(x, -15.0, 15.0));
}
