// Each subgroup reduces its own lanes, and a loop joins their results. Right at any subgroup size.
#needs subgroup_arithmetic

float reduced(float value) {
    float own = ACROSS_LANES(value);
    if (subgroupElect()) {
        partial[gl_SubgroupID] = own;
    }
    barrier();
    float total = NEUTRAL;
    for (uint group = 0u; group < gl_NumSubgroups; group++) {
        total = COMBINE(total, partial[group]);
    }
    return total;
}
