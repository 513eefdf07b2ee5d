// By value, with the built-in tests.
#needs pack16
bvec2 valid_halves(uint word) {
    vec2 value = unpackHalf2x16(word);
    return bvec2(!isnan(value.x) && !isinf(value.x), !isnan(value.y) && !isinf(value.y));
}
