// c nearly cancels the product, so the result shows whether the product was rounded first.
vec4 probe(vec4 a, vec4 b, vec4 c) {
    return a * b + c;
}

#include "probe_main"
