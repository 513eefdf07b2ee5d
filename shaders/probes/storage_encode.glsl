// Floats leave a GPU that cannot read them back as the four bytes of an RGBA8 texel, the lowest in red.
#include "float_bytes"

uniform usampler2D a;
out vec4 bytes;

void main() {
    bytes = float_bytes(uintBitsToFloat(texelFetch(a, ivec2(gl_FragCoord.xy), 0).x)) / 255.0;
}
