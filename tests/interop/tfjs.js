// Runs each request on TensorFlow.js's WebGL back end, and leaves the answers in the page as JSON.
function texels(tensor) {
  const backend = tf.backend();
  const gl = backend.gpgpu.gl;
  const { texture, texShape: [height, width] } = backend.texData.get(tensor.dataId).texture;
  const previous = gl.getParameter(gl.FRAMEBUFFER_BINDING);
  const lanes = new Float32Array(width * height * 4);
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.FLOAT, lanes);
  gl.bindFramebuffer(gl.FRAMEBUFFER, previous);
  return { width, height, lanes: Array.from(lanes, String) };
}

function answer({ operation, operands, options }) {
  const tensors = operands.map(({ shape, values }) => tf.tensor(values.map(Number), shape));
  const result = tf[operation](...tensors, ...options);
  return { ...texels(result), values: Array.from(result.dataSync(), String) };
}

async function run(requests) {
  // Without these, small tensors stay on the CPU and software WebGL is refused.
  tf.env().set("WEBGL_CPU_FORWARD", false);
  tf.env().set("SOFTWARE_WEBGL_ENABLED", true);
  tf.env().set("WEBGL_MAX_TEXTURE_SIZE", 2048);
  await tf.setBackend("webgl");
  document.body.textContent = JSON.stringify(requests.map(answer));
}
