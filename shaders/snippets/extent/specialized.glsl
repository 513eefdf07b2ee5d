// The specialization constant alone.
layout(constant_id = 1) const int specialized_width = 0;

int extent() {
    return specialized_width;
}
