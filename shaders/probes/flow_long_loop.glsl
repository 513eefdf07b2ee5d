// Counts the turns of two nested loops. The step is a float from memory, so no compiler can replace them by a product.
uniform ivec2 turns;

vec4 probe(vec4 a) {
    vec4 total = vec4(0.0);
    for (int row = 0; row < turns.x; row++) {
        for (int column = 0; column < turns.y; column++) {
            total += a;
        }
    }
    return total;
}

#include "probe_main"
