// TensorFlow.js from June 2018, and on WebGL 2 in 2019. It failed on iOS 12.
bool is_nan(float v) {
    return !(v < 0.0 || v > 0.0 || v == 0.0);
}

bvec4 is_nan(vec4 v) {
    return bvec4(is_nan(v.r), is_nan(v.g), is_nan(v.b), is_nan(v.a));
}
