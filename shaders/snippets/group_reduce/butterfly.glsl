// Shuffles by XOR up to the advertised size. It assumes that every lane of that size is really there.
#needs subgroup_shuffle

float reduced(float value) {
    for (uint mask = 1u; mask < gl_SubgroupSize; mask *= 2u) {
        value = COMBINE(value, subgroupShuffleXor(value, mask));
    }
    if (subgroupElect()) {
        partial[gl_SubgroupID] = value;
    }
    barrier();
    float total = NEUTRAL;
    for (uint group = 0u; group < gl_NumSubgroups; group++) {
        total = COMBINE(total, partial[group]);
    }
    return total;
}
