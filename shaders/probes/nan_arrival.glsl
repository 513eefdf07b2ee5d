// NaN and infinity reach a shader in one of four ways. Their bits are read without a NaN test in the program, because
// a mere mention of isnan can switch a compiler's fast maths off.
#when via=memory stage=fragment
uniform sampler2D floats;
#end
#when via=memory stage=compute
layout(std430, binding = 2) readonly buffer Floats { vec4 floats[]; };
#end
#when via=uniform
uniform float not_a_number;
uniform float infinity;
#end
#when via=division
uniform float zero;
#end

// `bits` is the value to deliver: NaN, an infinity, or 0.5.
vec4 delivered(uvec4 bits) {
#when via=memory stage=fragment
    return texelFetch(floats, ivec2(gl_FragCoord.xy), 0);
#end
#when via=memory stage=compute
    return floats[gl_GlobalInvocationID.x];
#end
#when via=bit_cast
    return uintBitsToFloat(bits);
#end
#when via=uniform|division
    // Only selections: NVIDIA's compiler multiplies out (1 - 2 * sign) * infinity, which makes a NaN.
    bvec4 negative = bvec4(bits >> 31);
    bvec4 finite = lessThan(bits & 0x7FFFFFFFu, uvec4(0x7F800000u));
    bvec4 undefined = greaterThan(bits & 0x7FFFFFFFu, uvec4(0x7F800000u));
#end
#when via=uniform
    vec4 infinite = mix(vec4(infinity), vec4(-infinity), negative);
    return mix(mix(infinite, vec4(not_a_number), undefined), vec4(0.5), finite);
#end
#when via=division
    vec4 dividend = mix(mix(vec4(1.0), vec4(-1.0), negative), vec4(0.0), undefined);
    return dividend / mix(vec4(zero), vec4(2.0), finite);
#end
}

#when read=bits
vec4 probe(uvec4 a) {
    return delivered(a);
}
#otherwise
#include "nan_test"

uvec4 probe(uvec4 a) {
    return uvec4(is_nan(delivered(a)));
}
#end

#include "probe_main"
