// Reduces each row of 128 values in one workgroup, as attention and normalisation kernels do.
#needs subgroup_basic
layout(local_size_x = 128) in;
layout(std430, binding = 0) writeonly buffer Result { float result[]; };
layout(std430, binding = 1) readonly buffer A { float a[]; };
shared float partial[128];

#when operation=sum
#define NEUTRAL 0.0
#define COMBINE(x, y) ((x) + (y))
#define ACROSS_LANES subgroupAdd
#otherwise
#define NEUTRAL -1e30
#define COMBINE max
#define ACROSS_LANES subgroupMax
#end

#include "group_reduce"

void main() {
    float total = reduced(a[gl_GlobalInvocationID.x]);
    if (gl_LocalInvocationID.x == 0u) {
        result[gl_WorkGroupID.x] = total;
    }
}
