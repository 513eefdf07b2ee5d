// The compiler may regroup this with the arithmetic around it.
vec4 rounded_sum(vec4 x, vec4 y) {
    return x + y;
}
