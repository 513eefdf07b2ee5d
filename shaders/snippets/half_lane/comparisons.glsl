// Names each lane, so that no index is left for run time.
float16_t lane(f16vec4 halves, uint index) {
    return index == 0u ? halves.x : index == 1u ? halves.y : index == 2u ? halves.z : halves.w;
}
