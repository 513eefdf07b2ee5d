// Put round a shader whose main() has been renamed, to bring a watched expression's bits back.
#when part=head
highp uvec4 gpudiag_bits = uvec4(0u);
highp uint gpudiag_type = 0u;
highp uint gpudiag_count = 0u;

void gpudiag_note(highp uvec4 bits, highp uint type) {
    gpudiag_count += 1u;
    gpudiag_type = type;
    if (gpudiag_count == ${evaluation}u) gpudiag_bits = bits;
}

$overloads
#end

#when part=tail stage=fragment
// Negative for the shader's own output.
uniform highp int gpudiag_byte;

void main() {
    gpudiag_main();
    if (gpudiag_byte >= 0) {
        highp uint word = gpudiag_byte < 16 ? gpudiag_bits[(gpudiag_byte >> 2) & 3] : gpudiag_count << 8 | gpudiag_type;
        $output = $output_type((word >> (8 * (gpudiag_byte & 3))) & 255u);
    }
}
#end

#when part=tail stage=compute
// The size of the dispatch, then five words for each invocation.
layout(std430, binding = $slot) writeonly buffer GpudiagNoted { highp uint gpudiag_noted[]; };

void main() {
    gpudiag_main();
    highp uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize;
    highp uint at = (gl_GlobalInvocationID.z * size.y + gl_GlobalInvocationID.y) * size.x + gl_GlobalInvocationID.x;
    if (at == 0u) {
        for (int axis = 0; axis < 3; axis++) gpudiag_noted[axis] = size[axis];
    }
    if (at < ${room}u) {
        for (uint lane = 0u; lane < 4u; lane++) gpudiag_noted[3u + 5u * at + lane] = gpudiag_bits[lane];
        gpudiag_noted[7u + 5u * at] = gpudiag_count << 8 | gpudiag_type;
    }
}
#end
