// Each row moved to a mean of zero and scaled to a variance of one.
#include "rows"
#include "variance"
uniform float epsilon;

uint compute(int row, int column) {
    float total = 0.0;
    for (int i = 0; i < row_words; i++) {
        total += value_at(row, i);
    }
    float mean = total / float(row_words);
    return floatBitsToUint((value_at(row, column) - mean) * inversesqrt(row_variance(row, mean) + epsilon));
}

#include "rows_main"
