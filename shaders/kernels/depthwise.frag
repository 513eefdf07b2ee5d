// A packed 3x3 depthwise convolution with one pixel of padding. Tensors are (height, width, channels), so a block holds
// two channels of two neighbouring pixels. `convolution` is (input height, output width, stride, 0).
#include "tfjs"
uniform sampler2D x;
uniform sampler2D weights;
out vec4 result;

vec2 two_channels(sampler2D tensor, ivec4 shape, ivec3 place) {
    vec4 block = block_at(tensor, shape, place);
    return (place.y & 1) == 0 ? block.rg : block.ba;
}

vec2 pixel_at(int row, int column, int channel) {
    if (row < 0 || row >= convolution.x || column < 0 || column >= x_shape.x) return vec2(0.0);
    return two_channels(x, x_shape, ivec3(row, column, channel));
}

void main() {
    ivec3 place = block_place(result_shape);
    int stride = convolution.z;
    vec4 total = vec4(0.0);
    for (int tap = 0; tap < 9; tap++) {
        ivec2 offset = ivec2(tap / 3, tap % 3);
        ivec2 from = place.xy * stride - 1 + offset;
        vec4 pixels = vec4(pixel_at(from.x, from.y, place.z), pixel_at(from.x, from.y + stride, place.z));
        total += pixels * two_channels(weights, weights_shape, ivec3(offset, place.z)).rgrg;
    }
    result = total;
}
