// An integer operation that changes nothing, but that no float algebra can see through.
uniform uint zero;

vec4 rounded_sum(vec4 x, vec4 y) {
    return uintBitsToFloat(floatBitsToUint(x + y) ^ zero);
}
