// A second subgroup operation joins the subgroups' results. It assumes at least as many lanes as there are subgroups.
#needs subgroup_arithmetic

float reduced(float value) {
    float own = ACROSS_LANES(value);
    if (subgroupElect()) {
        partial[gl_SubgroupID] = own;
    }
    barrier();
    return ACROSS_LANES(gl_SubgroupInvocationID < gl_NumSubgroups ? partial[gl_SubgroupInvocationID] : NEUTRAL);
}
