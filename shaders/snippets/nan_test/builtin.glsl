// TensorFlow.js's default on WebGL 2 since 3.21. It has failed on Windows.
bool is_nan(float v) {
    return isnan(v);
}

bvec4 is_nan(vec4 v) {
    return isnan(v);
}
