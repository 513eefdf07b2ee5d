// Whether a whole tensor of halves is valid: eight at a time, and then the tail one by one. Each row is one tensor.
#include "rows"
#include "half_test"
uniform int count;

uint compute(int row, int column) {
    int done = 0;
    for (; done + 8 <= count; done += 8) {
        int word = done / 2;
        bvec4 first = bvec4(valid_halves(word_at(row, word)), valid_halves(word_at(row, word + 1)));
        bvec4 second = bvec4(valid_halves(word_at(row, word + 2)), valid_halves(word_at(row, word + 3)));
        if (!all(first) || !all(second)) return 0u;
    }
    for (; done < count; done++) {
        bvec2 both = valid_halves(word_at(row, done / 2));
        if (!((done & 1) == 0 ? both.x : both.y)) return 0u;
    }
    return 1u;
}

#include "rows_main"
