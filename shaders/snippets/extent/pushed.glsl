// ncnn's cure: the push constant alone.
uniform int pushed_width;

int extent() {
    return pushed_width;
}
