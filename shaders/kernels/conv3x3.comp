// A direct 3x3 convolution with one pixel of padding, four channels at a time, into one output channel.
// The input is (height, width, channels), addressed by a flat index of floats that is then divided by four.
layout(local_size_x = 8, local_size_y = 8) in;
layout(std430, binding = 0) readonly buffer X { vec4 x[]; };
layout(std430, binding = 1) readonly buffer Weights { vec4 weights[]; };
layout(std430, binding = 2) writeonly buffer Result { float result[]; };
uniform ivec4 shape;  // height, width, channels, stride
uniform ivec2 result_size;

int vector_index(int pixel, int channel) {
#when flat_index=summed
    return (pixel * shape.z + channel) / 4;
#otherwise
    return pixel * (shape.z / 4) + channel / 4;
#end
}

void main() {
    ivec2 here = ivec2(gl_GlobalInvocationID.yx);
    if (any(greaterThanEqual(here, result_size))) return;

    float total = 0.0;
    for (int tap = 0; tap < 9; tap++) {
        ivec2 from = here * shape.w - 1 + ivec2(tap / 3, tap % 3);
        if (any(lessThan(from, ivec2(0))) || any(greaterThanEqual(from, shape.xy))) continue;
        for (int channel = 0; channel < shape.z; channel += 4) {
            total += dot(x[vector_index(from.x * shape.y + from.y, channel)], weights[vector_index(tap, channel)]);
        }
    }
    result[here.x * result_size.y + here.y] = total;
}
