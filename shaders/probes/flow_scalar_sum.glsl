// A scalar that comes from the invocation's position is added to a vector, twice, in a loop.
vec4 probe(vec4 a) {
#when stage=fragment
    float x = gl_FragCoord.x;
#otherwise
    float x = float(gl_GlobalInvocationID.x % $columns) + 0.5;
#end
    vec4 total = a;
    for (int i = 0; i < 2; i++) {
#when scalar=bare
        total += x * 2.0;
#otherwise
        total += vec4(x * 2.0);
#end
    }
    return total;
}

#include "probe_main"
