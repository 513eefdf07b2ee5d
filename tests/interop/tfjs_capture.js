// Replaces `answer` in tfjs.js: it gives the last fragment shader of the operation, with all that it got and gave.
function uniformsOf(gl, program) {
  const uniforms = {};
  for (let index = 0; index < gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS); index++) {
    const { name, type, size } = gl.getActiveUniform(program, index);
    const names = Array.from({ length: size }, (_, at) => name.replace("[0]", `[${at}]`));
    const values = names.map((each) => gl.getUniform(program, gl.getUniformLocation(program, each)));
    if (type !== gl.SAMPLER_2D) uniforms[name.replace("[0]", "")] = values.flatMap((each) => Array.from(each.length ? each : [each], String));
  }
  return uniforms;
}

answer = function ({ operation, operands, options, shapesAsUniforms }) {
  const backend = tf.backend();
  const { gl, executeProgram } = backend.gpgpu;
  const { runWebGLProgram } = backend;
  let drawn, last;
  backend.gpgpu.executeProgram = function () {
    const program = gl.getParameter(gl.CURRENT_PROGRAM);
    const shader = gl.getAttachedShaders(program).find((each) => gl.getShaderParameter(each, gl.SHADER_TYPE) === gl.FRAGMENT_SHADER);
    drawn = { source: gl.getShaderSource(shader), uniforms: uniformsOf(gl, program) };
    executeProgram.call(this);
  };
  // Uploads run shaders too, but they end before the one that needs them.
  backend.runWebGLProgram = function (program, inputs, ...rest) {
    const output = runWebGLProgram.call(this, program, inputs, ...rest);
    last = { drawn, program, inputs, output };
    for (const each of [...inputs, output]) backend.incRef(each.dataId);
    return output;
  };
  tf.env().set("WEBGL_USE_SHAPES_UNIFORMS", shapesAsUniforms);
  tf[operation](...operands.map(({ shape, values }) => tf.tensor(values.map(Number), shape)), ...options);
  Object.assign(backend, { runWebGLProgram });
  Object.assign(backend.gpgpu, { executeProgram });
  const { program, inputs, output } = last;
  const tensor = ({ shape, dataId }, packed) => ({ shape, packed, values: Array.from(backend.readSync(dataId), String) });
  const named = program.variableNames.map((name, at) => [name, tensor(inputs[at], !!program.packedInputs)]);
  return { ...last.drawn, inputs: Object.fromEntries(named), output: tensor(output, !!program.packedOutput) };
};
