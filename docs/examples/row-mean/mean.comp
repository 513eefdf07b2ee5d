layout(local_size_x = 1) in;
layout(std430, binding = 0) readonly buffer X { float x[]; };
layout(std430, binding = 1) writeonly buffer Mean { float mean[]; };
uniform uint columns;

void main() {
    uint row = gl_GlobalInvocationID.x;
    float sum = 0.0;
    for (uint column = 0u; column < columns; column++) {
        sum += x[row * columns + column];
    }
    mean[row] = sum / float(columns);
}
