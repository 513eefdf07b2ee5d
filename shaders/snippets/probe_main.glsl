// Calls probe() once for each texel. Operands and result travel as integers, which no driver may round or flush.
#when stage=fragment
uniform usampler2D a_bits;
#when operands=2|3
uniform usampler2D b_bits;
#end
#when operands=3
uniform usampler2D c_bits;
#end
out $bits result_bits;
#define LOAD(operand) texelFetch(operand, ivec2(gl_FragCoord.xy), 0)

void main() {
    result_bits = $bits($to_bits(probe($arguments)));
}
#otherwise
layout(local_size_x = 64) in;
layout(std430, binding = 0) writeonly buffer Result { $bits result_bits[]; };
layout(std430, binding = 1) readonly buffer A { $bits a_bits[]; };
#when operands=2|3
layout(std430, binding = 2) readonly buffer B { $bits b_bits[]; };
#end
#when operands=3
layout(std430, binding = 3) readonly buffer C { $bits c_bits[]; };
#end
uniform uint texel_count;
#define LOAD(operand) uvec4(operand[gl_GlobalInvocationID.x])

void main() {
    if (gl_GlobalInvocationID.x < texel_count) {
        result_bits[gl_GlobalInvocationID.x] = $bits($to_bits(probe($arguments)));
    }
}
#end
