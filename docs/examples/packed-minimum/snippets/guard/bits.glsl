bool is_missing(float v) {
    return (floatBitsToUint(v) << 1) > 0xFF000000u;
}
