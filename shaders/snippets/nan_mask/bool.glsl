// TensorFlow.js since 3.21: a bool for each lane.
bvec4 either_nan(vec4 a, vec4 b) {
    bvec4 first = is_nan(a);
    bvec4 second = is_nan(b);
    return bvec4(first.r || second.r, first.g || second.g, first.b || second.b, first.a || second.a);
}

bvec4 mask_of(bvec4 first, bvec4 second) {
    return bvec4(first.r && second.r, first.g && second.g, first.b && second.b, first.a && second.a);
}

vec4 masked(vec4 result, bvec4 mask, vec4 replacement) {
    result.r = mask.r ? replacement.r : result.r;
    result.g = mask.g ? replacement.g : result.g;
    result.b = mask.b ? replacement.b : result.b;
    result.a = mask.a ? replacement.a : result.a;
    return result;
}
