// llama.cpp's guard: an fp16 total that overflows becomes the largest half. It is finite, but still not the sum.
float row_sum(int row) {
    ACCUMULATOR total = TERM(0.0);
    for (int i = 0; i < row_words; i++) {
        ACCUMULATOR term = TERM(value_at(row, i));
        total += term;
    }
#when accumulator=fp32
    return total;
#otherwise
    return clamp(float(total), -65504.0, 65504.0);
#end
}
