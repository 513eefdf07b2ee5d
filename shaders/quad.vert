// Two triangles over the whole target, as TensorFlow.js draws them.
#when legacy=True
attribute vec2 gpudiag_corner;
varying vec2 $varying;

void main() {
    $varying = gpudiag_corner;
    gl_Position = vec4($varying * 2.0 - 1.0, 0.0, 1.0);
}
#otherwise
#when extended=True
#extension GL_ARB_separate_shader_objects : enable
#end
$qualifiers out highp vec2 $varying;

void main() {
    int gpudiag_corner = gl_VertexID < 3 ? gl_VertexID : gl_VertexID - 2;
    $varying = vec2(float(gpudiag_corner >> 1), float(1 - (gpudiag_corner & 1)));
    gl_Position = vec4($varying * 2.0 - 1.0, 0.0, 1.0);
}
#end
