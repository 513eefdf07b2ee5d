// TensorFlow.js up to 3.20: a float for each lane, compared with zero. It gave all NaN on a Radeon RX 480.
vec4 either_nan(vec4 a, vec4 b) {
    return min(vec4(is_nan(a)) + vec4(is_nan(b)), vec4(1.0));
}

vec4 mask_of(bvec4 first, bvec4 second) {
    return vec4(first) * vec4(second);
}

vec4 masked(vec4 result, vec4 mask, vec4 replacement) {
    result.r = mask.r > 0.0 ? replacement.r : result.r;
    result.g = mask.g > 0.0 ? replacement.g : result.g;
    result.b = mask.b > 0.0 ? replacement.b : result.b;
    result.a = mask.a > 0.0 ? replacement.a : result.a;
    return result;
}
