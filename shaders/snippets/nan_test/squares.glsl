// TensorFlow.js from November 2017, meant to get past the optimiser.
bool is_nan(float v) {
    float first = v * v;
    float second = v * v;
    return first != second;
}

bvec4 is_nan(vec4 v) {
    return bvec4(is_nan(v.r), is_nan(v.g), is_nan(v.b), is_nan(v.a));
}
