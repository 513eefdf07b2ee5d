// One pass of TensorFlow.js's packed argMin and argMax: each lane finds the best of one window of the last dimension.
// Later passes read the original tensor through the indices that the pass before them wrote.
#include "tfjs"
#include "nan_test"
uniform sampler2D x;
#when pass=later
uniform sampler2D indices;
#end
out vec4 result;

// Where each lane's row of the input is, and whether the lane is inside the output.
ivec4 batches;
ivec4 rows;
bvec4 inside;

vec4 lanes_at(sampler2D tensor, ivec4 shape, ivec4 columns) {
    return vec4(
        packed_value(tensor, shape, ivec3(batches.r, rows.r, columns.r)),
        inside.g ? packed_value(tensor, shape, ivec3(batches.g, rows.g, columns.g)) : 0.0,
        inside.b ? packed_value(tensor, shape, ivec3(batches.b, rows.b, columns.b)) : 0.0,
        inside.a ? packed_value(tensor, shape, ivec3(batches.a, rows.a, columns.a)) : 0.0);
}

void main() {
    ivec3 place = block_place(result_shape);
    ivec4 out_rows = place.y + ivec4(0, 0, 1, 1);
    ivec4 out_columns = place.z + ivec4(0, 1, 0, 1);
    bool next_row = out_rows.b < result_shape.x;
    bool next_column = out_columns.g < result_shape.y;
    inside = bvec4(true, next_column, next_row, next_row && next_column);

    // The last pass drops the reduced dimension, so its columns are the input's rows.
    bool last = window.y == 1;
    batches = last ? place.x * result_shape.x + out_rows : ivec4(place.x);
    rows = last ? out_columns : out_rows;
    ivec4 first = last ? ivec4(0) : out_columns * window.x;

    vec4 best_index = vec4(first);
    vec4 best = lanes_at(x, x_shape, first);
    for (int i = 0; i < window.x; i++) {
#when pass=later
        ivec4 index = ivec4(floor(lanes_at(indices, indices_shape, first + i) + 0.5));
#otherwise
        ivec4 index = first + i;
#end
        vec4 candidate = lanes_at(x, x_shape, index);
        bvec4 better = $beats(candidate, best);
        bvec4 invalid = is_nan(candidate);
#when select=float
        bvec4 wins = bvec4(vec4(better) * (vec4(1.0) - vec4(invalid)));
        best_index = mix(best_index, vec4(index), vec4(wins));
#otherwise
        bvec4 wins = bvec4(uvec4(better) & uvec4(not(invalid)));
        best_index = mix(best_index, vec4(index), wins);
#end
        best = vec4(
            wins.r ? candidate.r : best.r, wins.g ? candidate.g : best.g,
            wins.b ? candidate.b : best.b, wins.a ? candidate.a : best.a);
    }
    result = best_index;
}
