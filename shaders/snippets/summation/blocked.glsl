// Sums of 64 terms, added up in fp32, so that no narrow total grows large.
float row_sum(int row) {
    float total = 0.0;
    for (int start = 0; start < row_words; start += 64) {
        ACCUMULATOR block = TERM(0.0);
        for (int i = start; i < start + 64 && i < row_words; i++) {
            ACCUMULATOR term = TERM(value_at(row, i));
            block += term;
        }
        total += float(block);
    }
    return total;
}
