// A tree in shared memory, with no subgroup operation.
float reduced(float value) {
    uint own = gl_LocalInvocationID.x;
    partial[own] = value;
    for (uint stride = gl_WorkGroupSize.x / 2u; stride > 0u; stride /= 2u) {
        barrier();
        if (own < stride) {
            partial[own] = COMBINE(partial[own], partial[own + stride]);
        }
    }
    barrier();
    return partial[0];
}
