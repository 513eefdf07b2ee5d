// TensorFlow.js's first test, from 2017. An optimiser may fold it to false.
bool is_nan(float v) {
    return v != v;
}

bvec4 is_nan(vec4 v) {
    return bvec4(is_nan(v.r), is_nan(v.g), is_nan(v.b), is_nan(v.a));
}
