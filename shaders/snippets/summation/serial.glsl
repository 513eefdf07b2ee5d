// One running total. In fp16 a sum of ones stalls at 2,048.
float row_sum(int row) {
    ACCUMULATOR total = TERM(0.0);
    for (int i = 0; i < row_words; i++) {
        ACCUMULATOR term = TERM(value_at(row, i));
        total += term;
    }
    return float(total);
}
