// Arm Compute Library's direct 1x1 convolution. Offsets are in bytes. Nothing checks bounds: rows are padded so that
// whole vectors can be read and written.
layout(local_size_x = 1, local_size_y = 1, local_size_z = 1) in;

// A step is a stride times the elements that one invocation covers.
layout(std140, binding = 0) uniform Parameters {
    uint src_stride_x, src_step_x, src_stride_y, src_step_y, src_stride_z, src_step_z, src_offset, src_shift;
    uint dst_stride_x, dst_step_x, dst_stride_y, dst_step_y, dst_stride_z, dst_step_z, dst_offset, dst_shift;
    uint weights_stride_x, weights_step_x, weights_stride_y, weights_step_y;
    uint weights_stride_z, weights_step_z, weights_offset, weights_shift;
    uint biases_stride_x, biases_step_x, biases_offset, biases_shift;
    uint weights_stride_w, weights_depth;
} parameters;

#when storage=fp32
#define pixels float
#define coefficient float
#otherwise
#needs pack16
#define pixels uvec4
#define coefficient uint
#end
layout(std430, binding = 1) readonly buffer Source { pixels src[]; };
layout(std430, binding = 2) writeonly buffer Destination { pixels dst[]; };
layout(std430, binding = 3) readonly buffer Weights { coefficient weights[]; };
#when bias=yes
layout(std430, binding = 4) readonly buffer Biases { coefficient biases[]; };
#end

$precision vec4 four_halves(uvec2 words) {
    return vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y));
}

void main() {
    uvec3 id = gl_GlobalInvocationID;
    uint src_at = parameters.src_offset + id.x * parameters.src_step_x + id.y * parameters.src_step_y;
    uint weight_at = parameters.weights_offset + id.z * parameters.weights_stride_w;
    uint dst_at = parameters.dst_offset + id.x * parameters.dst_step_x + id.y * parameters.dst_step_y
        + id.z * parameters.dst_step_z;
#when bias=yes
    uint bias_at = parameters.biases_offset + id.z * parameters.biases_stride_x;
#end

#when storage=fp32
    float total = 0.0;
#otherwise
    $precision vec4 left = vec4(0.0);
    $precision vec4 right = vec4(0.0);
#end
    for (uint channel = 0u; channel < parameters.weights_depth; channel++) {
#when storage=fp32
        total += src[src_at >> 2] * weights[weight_at >> 2];
#otherwise
        // Each weight is the low half of a word of its own.
        $precision float weight = unpackHalf2x16(weights[weight_at >> 2]).x;
        uvec4 first = src[src_at >> 4];
#when stride=1
        left += four_halves(first.xy) * weight;
        right += four_halves(first.zw) * weight;
#otherwise
        uvec4 second = src[(src_at >> 4) + 1u];
        left += vec4(four_halves(first.xy).xz, four_halves(first.zw).xz) * weight;
        right += vec4(four_halves(second.xy).xz, four_halves(second.zw).xz) * weight;
#end
#end
        src_at += parameters.src_stride_z;
        weight_at += parameters.weights_stride_z;
    }

#when storage=fp32
#when bias=yes
    total += biases[bias_at >> 2];
#end
    dst[dst_at >> 2] = total;
#otherwise
#when bias=yes
    $precision vec2 pair = unpackHalf2x16(biases[bias_at >> 2]);
    $precision float bias = id.z % 2u == 0u ? pair.x : pair.y;
    left += bias;
    right += bias;
#end
    dst[dst_at >> 4] = uvec4(
        packHalf2x16(left.xy), packHalf2x16(left.zw), packHalf2x16(right.xy), packHalf2x16(right.zw));
#end
}
