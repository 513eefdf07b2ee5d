// One lane holds NaN or infinity. The other three must not notice.
$lanes_as apply($lanes_as x) {
#when function=clamp
    return clamp(x, 0.0, 1.0);
#end
#when function=min
    return min(x, 0.5);
#end
#when function=max
    return max(x, 0.5);
#end
#when function=arithmetic
    return (x * x + x) / (abs(x) + 1.0);
#end
}

vec4 probe(vec4 a) {
#when lanes_as=vec4
    return apply(a);
#otherwise
    return vec4(apply(a.x), apply(a.y), apply(a.z), apply(a.w));
#end
}

#include "probe_main"
