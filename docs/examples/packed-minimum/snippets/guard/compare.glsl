bool is_missing(float v) {
    return !(v < 0.0 || v > 0.0 || v == 0.0);
}
