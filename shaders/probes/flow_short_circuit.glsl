// Counts how often the operand that must be skipped is evaluated.
bool counted(inout int calls) {
    calls++;
    return true;
}

ivec4 probe(ivec4 a) {
    bvec4 test = greaterThan(a, ivec4(4));
    int after_and = 0, after_or = 0, in_choice = 0;
#when logic=operators
    bool both = test.x && counted(after_and);
    bool either = test.y || counted(after_or);
#otherwise
    bool both = test.x ? counted(after_and) : false;
    bool either = test.y ? true : counted(after_or);
#end
    bool chosen = test.z ? counted(in_choice) : test.w;
    return ivec4(after_and, after_or, in_choice, int(both) + 2 * int(either) + 4 * int(chosen));
}

#include "probe_main"
