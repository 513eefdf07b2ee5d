// The shader makes its own infinity, in a way that its dialect promises: nothing is said of one that is passed in.
#when made_by=division
uniform float zero;
#end
#when made_by=bits
uniform uint bits;
#end

vec4 probe(vec4 a, ivec4 b) {
#when made_by=division
    vec4 infinite = abs(a) / zero;
#end
#when made_by=literal
    vec4 infinite = vec4(1e40);
#end
#when made_by=bits
    vec4 infinite = vec4(uintBitsToFloat(bits));
#end
    switch (b.x) {
        case 0: return infinite;
        case 1: return infinite + a;
        case 2: return a - infinite;
        case 3: return infinite * a;
        case 4: return infinite / a;
        case 5: return min(infinite, a);
        case 6: return max(-infinite, a);
        case 7: return clamp(a, -infinite, infinite);
        case 8: return abs(-infinite);
        case 9: return vec4(lessThan(a, infinite));
        case 10: return vec4(greaterThan(a, -infinite));
        case 11: return vec4(equal(a, infinite));
        case 12: return vec4(a.x < infinite.x, a.y >= infinite.y, a.z > -infinite.z, a.w <= -infinite.w);
        default: return vec4(isinf(infinite));
    }
}

#include "probe_main"
