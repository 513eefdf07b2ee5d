// GLSL ES 3.10 and GLSL before 4.50 do not clearly promise that barrier() alone makes shared writes visible.
void synchronise() {
    memoryBarrierShared();
    barrier();
}
