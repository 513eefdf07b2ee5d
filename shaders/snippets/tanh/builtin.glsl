// Some drivers compute this from exp(2x), and give NaN once that overflows.
vec4 squash(vec4 x) {
    return tanh(x);
}
