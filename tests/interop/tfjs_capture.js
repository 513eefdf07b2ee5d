// Replaces `answer` in tfjs.js: it also records the last fragment shader of the operation, with all that it was given.
const plainAnswer = answer;

answer = function (request) {
  const gpgpu = tf.backend().gpgpu;
  const { gl, executeProgram } = gpgpu;
  let captured;
  gpgpu.executeProgram = function () {
    const program = gl.getParameter(gl.CURRENT_PROGRAM);
    const shader = gl.getAttachedShaders(program).find(each => gl.getShaderParameter(each, gl.SHADER_TYPE) === gl.FRAGMENT_SHADER);
    const uniforms = {};
    for (let index = 0; index < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); index++) {
      const { name, type } = gl.getActiveUniform(program, index);
      const value = gl.getUniform(program, gl.getUniformLocation(program, name));
      if (type !== gl.SAMPLER_2D) uniforms[name] = Array.from(value.length ? value : [value], String);
    }
    const source = gl.getShaderSource(shader);
    // Uploading and downloading run shaders too, but none with two inputs.
    if (/uniform sampler2D (matrix)?B;/.test(source)) captured = { source, uniforms };
    executeProgram.call(this);
  };
  try {
    tf.env().set("WEBGL_USE_SHAPES_UNIFORMS", request.shapesAsUniforms);
    return { ...plainAnswer(request), ...captured };
  } finally {
    gpgpu.executeProgram = executeProgram;
  }
};
