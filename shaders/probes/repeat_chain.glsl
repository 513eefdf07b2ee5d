// One link of a chain: it reads what the last pass wrote at the far end, with a uniform that changes each time.
uniform uint addend;

#when stage=fragment
uniform usampler2D source;
out uvec4 result;

void main() {
    result = texelFetch(source, textureSize(source, 0) - 1 - ivec2(gl_FragCoord.xy), 0) * 3u + addend;
}
#otherwise
layout(local_size_x = 64) in;
layout(std430, binding = 0) readonly buffer Source { uvec4 source[]; };
layout(std430, binding = 1) writeonly buffer Result { uvec4 result[]; };

void main() {
    uint at = gl_GlobalInvocationID.x;
    result[at] = source[gl_NumWorkGroups.x * 64u - 1u - at] * 3u + addend;
}
#end
