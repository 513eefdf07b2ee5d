// One pass stores a value in all four half lanes, and the next reads them, as ncnn's softmax and normalize do.
#needs storage16
#when arithmetic=fp16
#needs float16
#define lanes f16vec4
#otherwise
#define lanes vec4
#end
#include "workspace_read"

layout(local_size_x = 64) in;
layout(std430, binding = 0) readonly buffer Source { f16vec4 source[]; };
layout(std430, binding = 1) writeonly buffer Destination { f16vec4 destination[]; };

void main() {
    lanes loaded = lanes(source[gl_GlobalInvocationID.x]);
#when pass=store
    lanes value = lanes(max(max(loaded.x, loaded.y), max(loaded.z, loaded.w)));
#otherwise
    lanes value = reduced_lanes(loaded);
#end
    destination[gl_GlobalInvocationID.x] = f16vec4(value);
}
