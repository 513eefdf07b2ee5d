// All invocations of a workgroup update the same eight cells, one for each atomic function.
layout(local_size_x = $size) in;
layout(std430, binding = 0) readonly buffer A { uint a[]; };
layout(std430, binding = 1) coherent buffer Result { uint result[]; };
#when memory=shared
shared uint cells[8];
#define CELL(i) cells[i]
#otherwise
#define CELL(i) result[gl_WorkGroupID.x * 8u + i]
#end

void main() {
    uint me = gl_LocalInvocationID.x;
    uint value = a[gl_GlobalInvocationID.x];
    if (me < 8u) {
        CELL(me) = me == 1u || me == 3u ? 0xFFFFFFFFu : 0u;
    }
    groupMemoryBarrier();
    barrier();
    atomicAdd(CELL(0u), value);
    atomicMin(CELL(1u), value);
    atomicMax(CELL(2u), value);
    atomicAnd(CELL(3u), ~(1u << (value & 31u)));
    atomicOr(CELL(4u), 1u << (value & 31u));
    atomicXor(CELL(5u), value);
    // Whatever the order, the displaced values and the last one add up to the total, and one swap finds the 0.
    uint displaced = atomicExchange(CELL(6u), value);
    uint won = atomicCompSwap(CELL(7u), 0u, 1000u) == 0u ? 1u : 0u;
    groupMemoryBarrier();
    barrier();
    atomicAdd(CELL(6u), displaced);
    atomicAdd(CELL(7u), won);
#when memory=shared
    groupMemoryBarrier();
    barrier();
    if (me < 8u) {
        result[gl_WorkGroupID.x * 8u + me] = cells[me];
    }
#end
}
