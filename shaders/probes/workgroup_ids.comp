// Every invocation of a dispatch that is odd in all three dimensions reports who it is.
layout(local_size_x = 3, local_size_y = 5, local_size_z = 7) in;
layout(std430, binding = 0) writeonly buffer Result { uvec4 result[]; };

void main() {
    uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize;
    uvec3 at = gl_GlobalInvocationID;
    uvec3 joined = gl_WorkGroupID * gl_WorkGroupSize + gl_LocalInvocationID;
    result[(at.z * size.y + at.y) * size.x + at.x] = uvec4(joined, gl_LocalInvocationIndex);
}
