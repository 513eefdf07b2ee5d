// The sum of each row, in one invocation.
#when accumulator=fp32
#define ACCUMULATOR float
#define TERM float
#end
#when accumulator=mediump
#needs mediump
#define ACCUMULATOR mediump float
#define TERM float
#end
#when accumulator=fp16
#needs float16
#define ACCUMULATOR float16_t
#define TERM float16_t
#end
#include "rows"
#include "summation"

uint compute(int row, int column) {
    return floatBitsToUint(row_sum(row));
}

#include "rows_main"
