// TensorFlow.js's packed matrix product, a 2x2 block at a time. An odd shared dimension must be padded with zeros.
#include "tfjs"
#include "block_product"
uniform sampler2D a;
uniform sampler2D b;
out vec4 result;

void main() {
    ivec3 place = block_place(result_shape);
    vec4 total = vec4(0.0);
    for (int i = 0; i < a_shape.y; i += 2) {
        add_product(total, block_at(a, a_shape, ivec3(place.xy, i)), block_at(b, b_shape, ivec3(place.x, i, place.z)));
    }
    result = total;
}
