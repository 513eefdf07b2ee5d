// An activation function, on four values at a time.
#when function=sigmoid
#include "sigmoid"
#otherwise
#include "tanh"
#end

vec4 probe(vec4 a) {
#when function=sigmoid
    return sigmoid(a);
#end
#when function=tanh
    return squash(a);
#end
#when function=gelu
    return 0.5 * a * (1.0 + squash(0.7978845608 * (a + 0.044715 * a * a * a)));
#end
}

#include "probe_main"
