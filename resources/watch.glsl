// Put round a shader whose main() has been renamed, to bring a watched expression's bits back. Every name starts with
// gpudiag_, since the shader's own macros are in force here.
#when part=head
highp uvec4 gpudiag_bits = uvec4(0u);
highp uint gpudiag_type = 0u;
highp uint gpudiag_count = 0u;

void gpudiag_note(highp uvec4 gpudiag_lanes, highp uint gpudiag_kind) {
    gpudiag_count += 1u;
    gpudiag_type = gpudiag_kind;
    if (gpudiag_count == ${evaluation}u) gpudiag_bits = gpudiag_lanes;
}

$overloads
#end

#when part=tail stage=fragment
// Negative for the shader's own output.
uniform highp int gpudiag_byte;

void main() {
    gpudiag_main();
    if (gpudiag_byte >= 0) {
        highp uint gpudiag_word = gpudiag_bits[(gpudiag_byte >> 2) & 3];
        if (gpudiag_byte >= 16) gpudiag_word = gpudiag_count << 8 | gpudiag_type;
        $output = $output_type((gpudiag_word >> (8 * (gpudiag_byte & 3))) & 255u);
    }
}
#end

#when part=tail stage=compute
#when sized=False
layout(local_size_x = 1) in;
#end

// The size of the dispatch, then five words for each invocation.
layout(std430, binding = $slot) writeonly buffer GpudiagNoted { highp uint gpudiag_noted[]; };

void main() {
    gpudiag_main();
    highp uvec3 gpudiag_size = gl_NumWorkGroups * gl_WorkGroupSize, gpudiag_id = gl_GlobalInvocationID;
    highp uint gpudiag_at = (gpudiag_id[2] * gpudiag_size[1] + gpudiag_id[1]) * gpudiag_size[0] + gpudiag_id[0];
    for (uint gpudiag_lane = 0u; gpudiag_lane < 4u && gpudiag_at < ${room}u; gpudiag_lane++) {
        if (gpudiag_at == 0u && gpudiag_lane < 3u) gpudiag_noted[gpudiag_lane] = gpudiag_size[gpudiag_lane];
        gpudiag_noted[3u + 5u * gpudiag_at + gpudiag_lane] = gpudiag_bits[gpudiag_lane];
        gpudiag_noted[7u + 5u * gpudiag_at] = gpudiag_count << 8 | gpudiag_type;
    }
}
#end
