// TensorFlow.js 3.14 to 3.20, and WEBGL2_ISNAN_CUSTOM since. It broke packed min on a Radeon RX 480.
bool is_nan(float v) {
    return (floatBitsToUint(v) & 0x7FFFFFFFu) > 0x7F800000u;
}

bvec4 is_nan(vec4 v) {
    return bvec4(is_nan(v.r), is_nan(v.g), is_nan(v.b), is_nan(v.a));
}
