// Each lane offers its own number under a salt, and fetches that of the lane at an XOR distance. Taking its own number
// out again leaves salt ^ distance, however the driver deals invocations to lanes.
#needs subgroup_basic subgroup_ballot subgroup_shuffle
layout(local_size_x = 128) in;
layout(std430, binding = 0) writeonly buffer Result { uint result[]; };
layout(std430, binding = 1) readonly buffer Distances { uint distances[]; };
layout(std430, binding = 2) readonly buffer Salts { uint salts[]; };

void main() {
    uint lane = gl_SubgroupInvocationID;
    uint mask = distances[gl_WorkGroupID.x];
    uint salt = salts[gl_WorkGroupID.x];
#when shuffle=xor
    uint fetched = subgroupShuffleXor(lane ^ salt, mask);
#otherwise
    uint fetched = subgroupShuffle(lane ^ salt, lane ^ mask);
#end
    // A subgroup need not be full, and what an idle lane gives is undefined.
    bool partner_is_active = subgroupBallotBitExtract(subgroupBallot(true), lane ^ mask);
    result[gl_GlobalInvocationID.x] = partner_is_active ? fetched ^ lane : salt ^ mask;
}
