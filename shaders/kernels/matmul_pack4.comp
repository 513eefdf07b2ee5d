// The product of a pack4 matrix, whose texels hold four rows, and a plain one.
layout(local_size_x = 4, local_size_y = 4, local_size_z = 4) in;
layout(std430, binding = 0) readonly buffer A { vec4 a[]; };
layout(std430, binding = 1) readonly buffer B { float b[]; };
layout(std430, binding = 2) writeonly buffer Result { vec4 result[]; };
uniform ivec3 extent;  // of the result, in texels
uniform int depth;

void main() {
    ivec3 here = ivec3(gl_GlobalInvocationID);
    if (any(greaterThanEqual(here, extent))) return;

    vec4 total = vec4(0.0);
    for (int i = 0; i < depth; i++) {
        total += a[here.y * depth + i] * b[i * extent.x + here.x];
    }
    result[here.y * extent.x + here.x] = total;
}
