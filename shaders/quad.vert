// Two triangles over the whole target, as TensorFlow.js draws them.
#when legacy=True
attribute vec2 gpudiag_corner;
varying vec2 $varying;

void main() {
    $varying = gpudiag_corner;
    gl_Position = vec4($varying * 2.0 - 1.0, 0.0, 1.0);
}
#otherwise
out highp vec2 $varying;

void main() {
    int corner = gl_VertexID < 3 ? gl_VertexID : gl_VertexID - 2;
    $varying = vec2(float(corner >> 1), float(1 - (corner & 1)));
    gl_Position = vec4($varying * 2.0 - 1.0, 0.0, 1.0);
}
#end
