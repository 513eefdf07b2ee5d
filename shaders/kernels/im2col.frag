// TensorFlow.js's packed im2col for a 3x3 window with one pixel of padding. The input is (height, width, channels).
// The result has a row for each tap and channel, and a column for each output pixel.
// `convolution` is (input height, output width, stride, 0).
#include "tfjs"
#include "index_math"
uniform sampler2D x;
out vec4 result;

float patch_value(int tap, int pixel) {
    // The matrix product that follows needs zeros in the padding.
    if (tap >= result_shape.x || pixel >= result_shape.y) return 0.0;
    int channels = x_shape.y;
    int row = pixel / convolution.y * convolution.z - 1 + tap / (3 * channels);
    int column = remainder(pixel, convolution.y) * convolution.z - 1 + remainder(tap, 3 * channels) / channels;
    if (row < 0 || row >= convolution.x || column < 0 || column >= x_shape.x) return 0.0;
    return packed_value(x, x_shape, ivec3(row, column, remainder(tap, channels)));
}

void main() {
    ivec3 place = block_place(result_shape);
    result = vec4(
        patch_value(place.y, place.z), patch_value(place.y, place.z + 1),
        patch_value(place.y + 1, place.z), patch_value(place.y + 1, place.z + 1));
}
