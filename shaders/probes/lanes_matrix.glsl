// Products with square and oblong matrices. Constructors take columns.
vec4 probe(vec4 a, vec4 b) {
    mat4 square = mat4(a, b, a.yzwx, b.wxyz);
    mat2 blocks = mat2(a) * transpose(mat2(b));
    mat2x4 oblong = mat2x4(a, b);
    return square * b + a * square * 2.0 + vec4(blocks[0], blocks[1]) + oblong * a.zw;
}

#include "probe_main"
