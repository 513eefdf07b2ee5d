// A specialization constant sets the size of the workgroup and of its shared array, as llama.cpp's tiles are set.
#needs specialization_constants
layout(local_size_x_id = 0) in;
layout(std430, binding = 0) writeonly buffer Result { uint result[]; };
layout(std430, binding = 1) readonly buffer A { uint a[]; };
shared uint tile[gl_WorkGroupSize.x];

void main() {
    tile[gl_LocalInvocationID.x] = a[gl_GlobalInvocationID.x];
    barrier();
    result[gl_GlobalInvocationID.x] = tile[gl_WorkGroupSize.x - 1u - gl_LocalInvocationID.x];
}
