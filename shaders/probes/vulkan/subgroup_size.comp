// The size that the shader is told, the lanes that a sum really reaches, and whether a ballot agrees with that sum.
#needs subgroup_basic subgroup_arithmetic subgroup_ballot
layout(local_size_x = 128) in;
layout(std430, binding = 0) writeonly buffer Result { uvec4 result[]; };
layout(std430, binding = 1) readonly buffer Ones { uint ones[]; };

void main() {
    uint one = ones[gl_GlobalInvocationID.x];
    uint lanes = subgroupAdd(one);
    uint votes = subgroupBallotBitCount(subgroupBallot(one == 1u));
    uint rank = subgroupBallotExclusiveBitCount(subgroupBallot(one == 1u));
    result[gl_GlobalInvocationID.x] = uvec4(gl_SubgroupSize, lanes, lanes - votes, subgroupExclusiveAdd(one) - rank);
}
