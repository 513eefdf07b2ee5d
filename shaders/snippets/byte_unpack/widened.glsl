// llama.cpp's cure: unpack 32 bits, and drop the upper two bytes.
vec2 bytes_of(int16_t pair) {
    return vec2(unpack8(int(pair)).xy);
}
