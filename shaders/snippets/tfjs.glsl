// TensorFlow.js's addressing. A shape is (rows, columns, texture width, texture height), and a place is
// (batch, row, column), with all leading dimensions folded into the batch.
$shape_declarations
// The output's place comes from an interpolated coordinate, not from gl_FragCoord.
in vec2 uv;

int output_index(ivec4 shape) {
    ivec2 texel = ivec2(uv * vec2(shape.zw));
    return texel.y * shape.z + texel.x;
}

vec2 texel_centre(ivec4 shape, int index) {
    int row = index / shape.z;
    return (vec2(index - row * shape.z, row) + 0.5) / vec2(shape.zw);
}

ivec3 place_of(int index, ivec2 plane) {
    int batch = index / (plane.x * plane.y);
    int within = index - batch * plane.x * plane.y;
    int row = within / plane.y;
    return ivec3(batch, row, within - row * plane.y);
}

ivec3 unpacked_place(ivec4 shape) {
    return place_of(output_index(shape), shape.xy);
}

float unpacked_value(sampler2D tensor, ivec4 shape, ivec3 place) {
    return texture(tensor, texel_centre(shape, (place.x * shape.x + place.y) * shape.y + place.z)).r;
}

// The top left corner of the 2x2 block that this fragment writes.
ivec3 block_place(ivec4 shape) {
    return place_of(output_index(shape), (shape.xy + 1) >> 1) * ivec3(1, 2, 2);
}

vec4 block_at(sampler2D tensor, ivec4 shape, ivec3 place) {
    ivec2 blocks = (shape.xy + 1) >> 1;
    ivec2 block = place.yz >> 1;
    return texture(tensor, texel_centre(shape, (place.x * blocks.x + block.x) * blocks.y + block.y));
}

float packed_value(sampler2D tensor, ivec4 shape, ivec3 place) {
    vec4 block = block_at(tensor, shape, place);
    vec2 row = (place.y & 1) == 0 ? block.rg : block.ba;
    return (place.z & 1) == 0 ? row.x : row.y;
}
