// Softmax's passes 1 and 3: the largest value, or the sum, along the axis. Each is a serial loop in one invocation.
#include "softmax_axis"
#when memory=image
layout(binding = 0) uniform sampler3D x;
layout(binding = 1, IMAGE_FORMAT) writeonly uniform image3D workspace;
#otherwise
layout(std430, binding = 0) readonly buffer X { stored_lanes x[]; };
layout(std430, binding = 1) writeonly buffer Workspace { stored_lanes workspace[]; };
#end

lanes combine(lanes first, lanes second) {
#when operation=max
    return max(first, second);
#otherwise
    return first + second;
#end
}

void main() {
    ivec3 here = ivec3(gl_GlobalInvocationID);
    if (any(greaterThanEqual(here, workspace_shape.xyz))) return;

    int along = reduced_dimension();
    ivec3 place = along == 0 ? ivec3(0, here.xy) : along == 1 ? ivec3(here.x, 0, here.y) : ivec3(here.xy, 0);
    ivec3 stride = ivec3(equal(ivec3(along), ivec3(0, 1, 2)));
    int count = along == 0 ? shape.x : along == 1 ? shape.y : shape.z;
    lanes total = lanes($start);
    for (int i = 0; i < count; i++) {
        total = combine(total, LOAD(x, shape, place + i * stride));
    }
    if (positive_axis() == 0) {
        lanes pairs = combine(total, total.barg);
        total = combine(pairs, pairs.grab).rrrr;
    }
    STORE(workspace, workspace_shape, here, total);
}
