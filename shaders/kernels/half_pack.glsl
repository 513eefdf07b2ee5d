// Two floats to each word of halves.
#needs pack16
#include "rows"

uint compute(int row, int column) {
    return packHalf2x16(vec2(value_at(row, 2 * column), value_at(row, 2 * column + 1)));
}

#include "rows_main"
