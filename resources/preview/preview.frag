// Each texel is a tile with its lanes side by side. Lanes arrive as bits, since this driver may mishandle NaN.
precision highp float;
precision highp int;

uniform highp usampler2D lanes;
uniform vec2 range;
uniform vec2 texels;
in highp vec2 place;
out vec4 color;

void main() {
    ivec2 size = textureSize(lanes, 0);
    uint bits = texelFetch(lanes, min(ivec2(place * vec2(size)), size - 1), 0).r;
    uint magnitude = bits & 0x7fffffffu;
    float level = clamp((uintBitsToFloat(bits) - range.x) / range.y, 0.0, 1.0);
    vec3 ramp = mix(vec3(0.09, 0.16, 0.36), vec3(0.62, 0.86, 0.98), level);
    // The inspector's colours for NaN, +Inf and -Inf.
    if (magnitude > 0x7f800000u) ramp = vec3(0xf5, 0x56, 0x6e) / 255.0;
    if (bits == 0x7f800000u) ramp = vec3(0xff, 0xb0, 0x00) / 255.0;
    if (bits == 0xff800000u) ramp = vec3(0x55, 0x36, 0x08) / 255.0;
    // Lines between texels, while there is room for them.
    vec2 pixel = 1.05 * fwidth(place * texels);
    bool edge = any(lessThan(fract(place * texels), pixel)) && max(pixel.x, pixel.y) < 0.2;
    color = vec4(edge ? ramp * 0.6 : ramp, 1.0);
}
