// Run-time indices into a constant table and a local array, which drivers move out of registers.
const int PRIMES[10] = int[10](2, 3, 5, 7, 11, 13, 17, 19, 23, 29);

ivec4 probe(ivec4 a) {
    a = clamp(a, 0, 9);  // padding texels hold junk
    int cells[10];
    for (int i = 0; i < 10; i++) {
        cells[i] = i * a.w;
    }
#when store=indexed
    cells[a.x] = -1;
#otherwise
    for (int i = 0; i < 10; i++) {
        cells[i] = i == a.x ? -1 : cells[i];
    }
#end
    return ivec4(cells[a.y], cells[a.z], cells[9 - a.x], PRIMES[a.w]);
}

#include "probe_main"
