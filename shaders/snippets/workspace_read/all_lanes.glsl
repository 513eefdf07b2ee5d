// A reduction along the packed axis stores its result in all four lanes, and each lane reads its own copy.
lanes reduced_lanes(lanes stored) {
    return stored;
}
