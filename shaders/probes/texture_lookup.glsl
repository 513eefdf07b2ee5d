// Reads texels by their flat index, from a texture of any shape.
#when stage=compute
layout(binding = 2) uniform sampler2D table;
#otherwise
uniform sampler2D table;
#end
uniform ivec2 size;

float probe(int index) {
    ivec2 at = ivec2(index % size.x, index / size.x);
#when lookup=fetch
    return texelFetch(table, at, 0).x;
#otherwise
    return textureLod(table, (vec2(at) + 0.5) / vec2(size), 0.0).x;
#end
}

#include "probe_main"
