bool is_missing(float v) {
    return isnan(v);
}
