// The language's own cure, from GLSL 4.00 and ES 3.20 on.
#needs precise

vec4 rounded_sum(vec4 x, vec4 y) {
    precise vec4 sum = x + y;
    return sum;
}
