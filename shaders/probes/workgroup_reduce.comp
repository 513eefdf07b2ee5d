// A tree of additions in shared memory, at sizes that are not powers of two.
layout(local_size_x = $size) in;
layout(std430, binding = 0) readonly buffer A { uvec4 a[]; };
layout(std430, binding = 1) writeonly buffer Result { uvec4 result[]; };
shared uvec4 partial[$size];

#include "workgroup_sync"

void main() {
    uint me = gl_LocalInvocationID.x;
    partial[me] = a[gl_GlobalInvocationID.x];
    for (uint left = gl_WorkGroupSize.x; left > 1u; left = (left + 1u) / 2u) {
        synchronise();
        if (me < left / 2u) {
            partial[me] += partial[me + (left + 1u) / 2u];
        }
    }
    if (me == 0u) {
        result[gl_WorkGroupID.x] = partial[0];
    }
}
