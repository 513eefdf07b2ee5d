// Results for the CPU to judge.
#include "sweep/under_test"

float probe(float a) {
    return under_test(a);
}

#include "probe_main"
