// An element-wise operator that propagates NaN, as TensorFlow.js builds it.
#include "tfjs"
uniform sampler2D a;
uniform sampler2D b;
out vec4 result;

#when nan_from=uniform
uniform float NAN;
#end
#when nan_from=bit_cast
#define NAN uintBitsToFloat(0x7FC00000u)
#end

#when operator=min|max|atan
#include "nan_test"
#end

#when layout=packed
#include "nan_mask"

vec4 operate(vec4 a, vec4 b) {
#when operator=min|max|atan nan_from=operand
    return masked($operator(a, b), either_nan(a, b), mix(b, a, is_nan(a)));
#end
#when operator=min|max|atan nan_from!=operand
    return masked($operator(a, b), either_nan(a, b), vec4(NAN));
#end
#when operator=mod
    return masked(mod(a, b), mask_of(equal(b, vec4(0.0)), bvec4(true)), vec4(NAN));
#end
#when operator=pow
    // pow() is undefined for a negative base, so the sign is put back by hand.
    vec4 odd = vec4(equal(ivec4(floor(mod(b, 2.0) + 0.5)), ivec4(1)));
    vec4 power = (sign(a) * odd + (1.0 - odd)) * pow(abs(a), b);
    power = mix(power, vec4(1.0), equal(b, vec4(0.0)));
    return masked(power, mask_of(lessThan(a, vec4(0.0)), lessThan(floor(b), b)), vec4(NAN));
#end
}

void main() {
    ivec3 place = block_place(result_shape);
#when broadcast=none
    vec4 second = block_at(b, b_shape, place);
#end
#when broadcast=scalar
    vec4 second = vec4(texture(b, vec2(0.5)).r);
#end
#when broadcast=row
    vec4 second = block_at(b, b_shape, ivec3(0, 0, place.z)).rgrg;
#end
    result = operate(block_at(a, a_shape, place), second);
}
#otherwise
// One value needs no mask.
float operate(float a, float b) {
#when operator=min|max|atan nan_from=operand
    if (is_nan(a)) return a;
    if (is_nan(b)) return b;
    return $operator(a, b);
#end
#when operator=min|max|atan nan_from!=operand
    if (is_nan(a) || is_nan(b)) return NAN;
    return $operator(a, b);
#end
#when operator=mod
    if (b == 0.0) return NAN;
    return mod(a, b);
#end
#when operator=pow
    if (a < 0.0 && floor(b) < b) return NAN;
    if (b == 0.0) return 1.0;
    return int(floor(mod(b, 2.0) + 0.5)) == 1 ? sign(a) * pow(abs(a), b) : pow(abs(a), b);
#end
}

void main() {
    ivec3 place = unpacked_place(result_shape);
#when broadcast=none
    float second = unpacked_value(b, b_shape, place);
#end
#when broadcast=scalar
    float second = texture(b, vec2(0.5)).r;
#end
#when broadcast=row
    float second = unpacked_value(b, b_shape, ivec3(0, 0, place.z));
#end
    result = vec4(operate(unpacked_value(a, a_shape, place), second), 0.0, 0.0, 0.0);
}
#end
