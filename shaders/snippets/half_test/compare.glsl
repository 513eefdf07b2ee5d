// By value, as nntrainer does: equal to itself, and to neither of the halves 0x7C00 and 0xFC00.
#needs pack16
uniform uint infinite_halves;

bool valid_value(float value) {
    vec2 infinities = unpackHalf2x16(infinite_halves);
    return value == value && value != infinities.x && value != infinities.y;
}

bvec2 valid_halves(uint word) {
    vec2 value = unpackHalf2x16(word);
    return bvec2(valid_value(value.x), valid_value(value.y));
}
