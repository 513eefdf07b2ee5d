// sin of the large angles that rotary position embeddings use.
vec4 probe(vec4 a) {
#when reduction=none
    return sin(a);
#otherwise
    // 2 pi in three parts, the first two so short that their products with a whole number of turns are exact.
    vec4 turns = floor(a * 0.15915494 + 0.5);
    vec4 angle = a - turns * 6.28125;
    // The clamps change no value. They keep the compiler from adding the parts up again.
    angle = clamp(angle, -1e6, 1e6) - turns * 0.001934051513671875;
    return sin(clamp(angle, -1e5, 1e5) - turns * 1.2556659e-6);
#end
}

#include "probe_main"
