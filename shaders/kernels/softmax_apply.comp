// Softmax's passes 2 and 4: exp of each value minus the largest, or division by the sum. Buffers change in place.
#include "softmax_axis"
#include "workspace_read"
#when memory=image
layout(binding = 0) uniform sampler3D x;
layout(binding = 1) uniform sampler3D workspace;
layout(binding = 2, IMAGE_FORMAT) writeonly uniform image3D result;
#otherwise
layout(std430, binding = 0) buffer X { stored_lanes x[]; };
layout(std430, binding = 1) readonly buffer Workspace { stored_lanes workspace[]; };
#define result x
#end

void main() {
    ivec3 here = ivec3(gl_GlobalInvocationID);
    if (any(greaterThanEqual(here, shape.xyz))) return;

    int along = reduced_dimension();
    ivec3 place = ivec3(along == 0 ? here.yz : along == 1 ? here.xz : here.xy, 0);
    lanes reduced = LOAD(workspace, workspace_shape, place);
    if (positive_axis() == 0) reduced = reduced_lanes(reduced);
    lanes value = LOAD(x, shape, here);
#when operation=exp
    STORE(result, shape, here, exp(value - reduced));
#otherwise
    STORE(result, shape, here, value / reduced);
#end
}
