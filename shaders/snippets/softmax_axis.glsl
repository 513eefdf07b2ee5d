// What softmax's passes share. As in ncnn, axis 0 is the outermost and packed one, and -1 the innermost.
#include "ncnn"
layout(local_size_x = 4, local_size_y = 4, local_size_z = 4) in;
uniform ivec4 shape;
uniform ivec4 workspace_shape;
uniform int dims;
uniform int axis;

int positive_axis() {
    return axis < 0 ? dims + axis : axis;
}

// 0 for w, 1 for h, 2 for c. The workspace has the other two.
int reduced_dimension() {
    return dims - 1 - positive_axis();
}
