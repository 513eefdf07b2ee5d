layout(local_size_x = 1) in;
layout(std430, binding = 0) readonly buffer X { float x[]; };
layout(std430, binding = 1) readonly buffer Mean { float mean[]; };
layout(std430, binding = 2) writeonly buffer Centred { float centred[]; };
uniform uint columns;

void main() {
    uint row = gl_GlobalInvocationID.y;
    uint at = row * columns + gl_GlobalInvocationID.x;
    centred[at] = x[at] - mean[row];
}
