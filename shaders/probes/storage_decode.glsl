// Joins the bytes again, as the CPU would.
uniform sampler2D bytes;
out uint result;

void main() {
    uvec4 parts = uvec4(texelFetch(bytes, ivec2(gl_FragCoord.xy), 0) * 255.0 + 0.5) << uvec4(0u, 8u, 16u, 24u);
    result = parts.x | parts.y | parts.z | parts.w;
}
