// Subnormal operands and results: a product, a sum, a comparison and a guarded reciprocal.
#when type=packed_half
#needs pack16
#end
#when type=float16
#needs float16
#end

vec4 probe($operand a, $operand b) {
#when type=float
    vec4 x = a, y = b;
#end
#when type=packed_half
    vec4 x = vec4(unpackHalf2x16(a.x | a.y << 16), unpackHalf2x16(a.z | a.w << 16));
    vec4 y = vec4(unpackHalf2x16(b.x | b.y << 16), unpackHalf2x16(b.z | b.w << 16));
#end
#when type=float16
    f16vec4 x = f16vec4(unpackFloat2x16(a.x | a.y << 16), unpackFloat2x16(a.z | a.w << 16));
    f16vec4 y = f16vec4(unpackFloat2x16(b.x | b.y << 16), unpackFloat2x16(b.z | b.w << 16));
    return vec4(x.x * y.x, x.y + y.y, x.z > y.z, float16_t(1.0) / max(x.w, y.w));
#otherwise
    return vec4(x.x * y.x, x.y + y.y, x.z > y.z, 1.0 / max(x.w, y.w));
#end
}

#include "probe_main"
