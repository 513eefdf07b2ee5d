// Each texel works out its own index.
#when position=varying
in vec2 uv;
#end
uniform ivec2 size;
out uint result;

void main() {
#when position=varying
    ivec2 at = ivec2(floor(uv * vec2(size)));
#otherwise
    ivec2 at = ivec2(gl_FragCoord.xy);
#end
    result = uint(at.y * size.x + at.x);
}
