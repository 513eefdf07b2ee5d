// In each round every invocation takes its neighbour's value, through shared memory.
layout(local_size_x = $size) in;
layout(std430, binding = 0) readonly buffer A { uint a[]; };
layout(std430, binding = 1) writeonly buffer Result { uint result[]; };
uniform int rounds;
shared uint ring[$size];

#include "workgroup_sync"

void main() {
    uint me = gl_LocalInvocationID.x;
    uint value = a[gl_GlobalInvocationID.x];
    for (int i = 0; i < rounds; i++) {
        ring[me] = value;
        synchronise();
        value = ring[(me + 1u) % gl_WorkGroupSize.x];
        synchronise();
    }
    result[gl_GlobalInvocationID.x] = value;
}
