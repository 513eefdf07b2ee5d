// With no integers, as on WebGL 1. log2 and exp2 cost the last few bits even on a perfect GPU.
vec4 float_bytes(float value) {
    float logarithm = log2(abs(value));
    float exponent = floor(logarithm) + 127.0;
    float fraction = clamp(floor((exp2(fract(logarithm)) - 1.0) * 8388608.0), 0.0, 8388607.0);
    vec3 shifted = floor(fraction / vec3(1.0, 256.0, 65536.0));
    float upper = floor(exponent * 0.5);
    return vec4(
        shifted.xy - 256.0 * shifted.yz,
        shifted.z + 128.0 * (exponent - 2.0 * upper),
        upper + (value < 0.0 ? 128.0 : 0.0));
}
