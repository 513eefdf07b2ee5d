// Calls compute() once for each word of the result, in either stage. Tensors travel as rows of 32-bit words.
#include "rows"
#when stage=fragment
out uint result;

void main() {
    result = compute(int(gl_FragCoord.y), int(gl_FragCoord.x));
}
#otherwise
layout(local_size_x = 8, local_size_y = 8) in;
layout(std430, binding = 1) writeonly buffer Result { uint result[]; };
uniform ivec2 result_size;

void main() {
    ivec2 here = ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(here, result_size))) {
        result[here.y * result_size.x + here.x] = compute(here.y, here.x);
    }
}
#end
