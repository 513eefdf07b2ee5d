#include "guard"

uniform sampler2D a;
uniform float limit;
uniform float NAN;
out vec4 result;

void main() {
    vec4 block = texelFetch(a, ivec2(gl_FragCoord.xy), 0);
    result = min(block, vec4(limit));
    for (int lane = 0; lane < 4; lane++) {
        result[lane] = is_missing(block[lane]) ? NAN : result[lane];
    }
}
