// The whole path of a fragment kernel in floats: upload, sampling, arithmetic and render target.
uniform sampler2D a;
in vec2 uv;
out vec4 result;

void main() {
    vec4 x = texture(a, uv);
    result = x * x;
}
