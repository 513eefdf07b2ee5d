// A factor that the compiler cannot know to be 1. It helped luma.gl, except on Apple GPUs.
uniform float one;

vec4 rounded_sum(vec4 x, vec4 y) {
    return (x + y) * one;
}
