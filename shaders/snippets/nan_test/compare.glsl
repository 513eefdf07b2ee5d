// TensorFlow.js on WebGL 2 from September 2019 to 3.13. It is always false on Mesa.
bool is_nan(float v) {
    return (v > 0.0 || v < 0.0) ? false : v != 0.0;
}

bvec4 is_nan(vec4 v) {
    return bvec4(is_nan(v.r), is_nan(v.g), is_nan(v.b), is_nan(v.a));
}
