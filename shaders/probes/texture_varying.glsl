// The interpolated coordinate itself.
in vec2 uv;
out uvec4 result;

void main() {
    result = floatBitsToUint(uv.xyxy);
}
