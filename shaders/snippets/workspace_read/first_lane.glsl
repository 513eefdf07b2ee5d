// ncnn since June 2020. On some NVIDIA GPUs four equal halves came back as (X, undefined, X, undefined).
lanes reduced_lanes(lanes stored) {
    return stored.rrrr;
}
