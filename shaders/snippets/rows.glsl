// Reads the input of a kernel that ends with "rows_main".
uniform int row_words;
#when stage=fragment
uniform usampler2D x;

uint word_at(int row, int column) {
    return texelFetch(x, ivec2(column, row), 0).r;
}
#otherwise
layout(std430, binding = 0) readonly buffer X { uint x[]; };

uint word_at(int row, int column) {
    return x[row * row_words + column];
}
#end

float value_at(int row, int column) {
    return uintBitsToFloat(word_at(row, column));
}
