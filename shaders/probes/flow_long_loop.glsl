// Counts the turns of two nested loops. The step is a float from memory, so no compiler can replace them by a product.
vec4 probe(vec4 a, ivec4 b) {
    vec4 total = vec4(0.0);
    for (int row = 0; row < b.x; row++) {
        for (int column = 0; column < b.y; column++) {
            total += a;
        }
    }
    return total;
}

#include "probe_main"
