// Reflects indices into a row, as ncnn's reflect padding does. The row's width arrives in one of several ways.
#needs specialization_constants
#include "extent"

vec4 probe(ivec4 index) {
    int last = extent() - 1;
    return vec4(last - abs(abs(index) - last));
}

#include "typed_main"
