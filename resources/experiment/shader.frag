// With no #version line, each target gets its own, and highp throughout.
uniform sampler2D a;
uniform float scale;
out vec4 result;

void main() {
    result = scale * texelFetch(a, ivec2(gl_FragCoord.xy), 0);
}
