// Calls probe() once for each texel of buffers that hold their real types, such as f16vec4 or i8vec4.
#needs $storage_features
layout(local_size_x = 64) in;
layout(std430, binding = 0) writeonly buffer Result { $result_type result[]; };
layout(std430, binding = 1) readonly buffer A { $a_type a[]; };
#when operands=2|3
layout(std430, binding = 2) readonly buffer B { $b_type b[]; };
#end
#when operands=3
layout(std430, binding = 3) readonly buffer C { $c_type c[]; };
#end
uniform uint texel_count;

void main() {
    uint at = gl_GlobalInvocationID.x;
    if (at < texel_count) {
        result[at] = probe($arguments);
    }
}
