// Branches that neighbouring invocations take differently.
int compared(int x, int y) {
    if (x < y) return -1;
    if (x == y) return 0;
    return 1;
}

ivec4 probe(ivec4 a) {
    ivec4 taken = ivec4(0);
    if (a.x > a.y) {
        taken.x = a.z;
    } else if (a.x > a.w) {
        taken.x = -a.z;
    }
    switch (a.y & 3) {
        case 0:
            taken.y += 1;  // falls through
        case 1:
            taken.y += 10;
            break;
        case 2:
            break;
        default:
            taken.y = a.w;
            break;
    }
    taken.z = a.z > 4 ? (a.w > 4 ? a.x : a.y) : a.w;
    taken.w = compared(a.z, a.w);
    return taken;
}

#include "probe_main"
