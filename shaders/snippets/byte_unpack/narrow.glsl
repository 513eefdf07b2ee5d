// The plain way. AMD's Windows driver has miscompiled it.
vec2 bytes_of(int16_t pair) {
    return vec2(unpack8(pair));
}
