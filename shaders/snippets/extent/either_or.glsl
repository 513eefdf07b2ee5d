// ncnn's idiom: the specialization constant if the shape was known when the pipeline was built, or else the push
// constant. On NVIDIA it once gave zero.
layout(constant_id = 0) const int specialized_width = 0;
uniform int pushed_width;

int extent() {
    return specialized_width == 0 ? pushed_width : specialized_width;
}
