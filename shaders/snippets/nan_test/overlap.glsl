// TensorFlow.js on WebGL 1 since October 2018. The ranges overlap, so that a compiler is slower to fold them.
bool is_nan(float v) {
    return !(v < 1.0 || v > 0.0 || v == 0.0);
}

bvec4 is_nan(vec4 v) {
    return bvec4(is_nan(v.r), is_nan(v.g), is_nan(v.b), is_nan(v.a));
}
