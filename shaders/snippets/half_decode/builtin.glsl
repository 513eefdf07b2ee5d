#needs pack16
vec2 decode_halves(uint word) {
    return unpackHalf2x16(word);
}
