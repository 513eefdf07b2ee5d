// Each kind of loop, with trip counts that differ between neighbouring invocations.
ivec4 probe(ivec4 a) {
    a &= 15;  // padding texels hold junk, which must not loop for long
    ivec4 total = ivec4(0);
    for (int i = 0; i < a.x; i++) {
        if (i == a.y) continue;
        if (i > a.z) break;
        total.x += i;
    }
    int left = a.y;
    while (left > 0) {
        total.y += left;
        left -= 2;
    }
    do {
        total.z += 3;
    } while (total.z < a.z);
    for (int row = 0; row < a.w; row++) {
        for (int column = 0; column < 3; column++) {
            if (column > row) break;
            total.w += a.x;
        }
    }
    return total;
}

#include "probe_main"
