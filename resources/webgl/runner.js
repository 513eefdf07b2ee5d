// Runs fragment jobs on WebGL 2. It needs no server, and it judges nothing.
"use strict";

function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = characters.charCodeAt(at);
  return bytes;
}

// A new task, with none of the delay that a timer gets in a tab that is out of view.
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => (port1.onmessage = () => resolve(port1.close())));
}

// Throws if the browser has no WebGL 2, or hides what it computes.
function createRunner() {
  const KEPT_PROGRAMS = 64;
  const gl = document.createElement("canvas").getContext("webgl2", { powerPreference: "high-performance" });
  if (!gl) throw new Error("This browser gives no WebGL 2. Turn on its hardware acceleration, or use another browser.");
  gl.getExtension("EXT_color_buffer_float");
  gl.disable(gl.DITHER);
  gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());

  const FLOATS = [gl.RGBA, gl.FLOAT, Float32Array];
  const INTEGERS = [gl.RGBA_INTEGER, gl.UNSIGNED_INT, Uint32Array];
  const BYTES = [gl.RGBA, gl.UNSIGNED_BYTE, Uint8Array];
  // The internal format, how texels are written, and the one way to read them that every browser has.
  const FORMATS = {
    r32f: [gl.R32F, [gl.RED, gl.FLOAT, Float32Array], FLOATS],
    rgba32f: [gl.RGBA32F, FLOATS, FLOATS],
    r16f: [gl.R16F, [gl.RED, gl.HALF_FLOAT, Uint16Array], FLOATS],
    rgba16f: [gl.RGBA16F, [gl.RGBA, gl.HALF_FLOAT, Uint16Array], FLOATS],
    r32ui: [gl.R32UI, [gl.RED_INTEGER, gl.UNSIGNED_INT, Uint32Array], INTEGERS],
    rgba32ui: [gl.RGBA32UI, INTEGERS, INTEGERS],
    rgba8: [gl.RGBA8, BYTES, BYTES],
  };
  const programs = new Map();
  const readsOneChannel = new Map(); // by format: whether this browser can
  class Refusal extends Error {}

  function describe() {
    const names = gl.getExtension("WEBGL_debug_renderer_info");
    return {
      renderer: gl.getParameter(names ? names.UNMASKED_RENDERER_WEBGL : gl.RENDERER),
      vendor: gl.getParameter(names ? names.UNMASKED_VENDOR_WEBGL : gl.VENDOR),
      version: gl.getParameter(gl.VERSION),
      user_agent: navigator.userAgent,
      extensions: gl.getSupportedExtensions(),
      limits: {
        texture_size: gl.getParameter(gl.MAX_TEXTURE_SIZE),
        texture_3d_size: gl.getParameter(gl.MAX_3D_TEXTURE_SIZE),
        samplers: gl.getParameter(gl.MAX_TEXTURE_IMAGE_UNITS),
        uniform_blocks: gl.getParameter(gl.MAX_FRAGMENT_UNIFORM_BLOCKS),
        uniform_block_bytes: gl.getParameter(gl.MAX_UNIFORM_BLOCK_SIZE),
        mediump_bits: gl.getShaderPrecisionFormat(gl.FRAGMENT_SHADER, gl.MEDIUM_FLOAT).precision,
      },
    };
  }

  function contents(resource) {
    const pattern = typeof resource.data === "string" ? fromBase64(resource.data) : resource.data;
    if (pattern.length === resource.size) return pattern;
    const bytes = new Uint8Array(resource.size);
    bytes.set(pattern);
    for (let filled = pattern.length; filled < bytes.length; filled *= 2) bytes.copyWithin(filled, 0, filled);
    return bytes;
  }

  const dimensions = (texture) => (texture.depth ? gl.TEXTURE_3D : gl.TEXTURE_2D);

  function upload(resource) {
    if (resource.kind === "buffer") {
      const buffer = gl.createBuffer();
      gl.bindBuffer(gl.UNIFORM_BUFFER, buffer);
      gl.bufferData(gl.UNIFORM_BUFFER, contents(resource), gl.STATIC_DRAW);
      return buffer;
    }
    const [internal, [layout, channel, View]] = FORMATS[resource.format];
    const { width, height, depth } = resource;
    const texels = new View(contents(resource).buffer);
    const texture = gl.createTexture();
    const kind = dimensions(resource);
    gl.bindTexture(kind, texture);
    if (depth) gl.texImage3D(kind, 0, internal, width, height, depth, 0, layout, channel, texels);
    else gl.texImage2D(kind, 0, internal, width, height, 0, layout, channel, texels);
    for (const filter of ["MIN", "MAG"]) gl.texParameteri(kind, gl[`TEXTURE_${filter}_FILTER`], gl.NEAREST);
    for (const axis of "STR") gl.texParameteri(kind, gl[`TEXTURE_WRAP_${axis}`], gl.CLAMP_TO_EDGE);
    return texture;
  }

  function link(pass) {
    const program = gl.createProgram();
    const shaders = [[gl.VERTEX_SHADER, pass.vertex_source], [gl.FRAGMENT_SHADER, pass.source]].map(([stage, text]) => {
      const shader = gl.createShader(stage);
      gl.shaderSource(shader, text);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
      return shader;
    });
    gl.linkProgram(program);
    const linked = gl.getProgramParameter(program, gl.LINK_STATUS);
    const logs = linked ? [] : [...shaders.map((each) => gl.getShaderInfoLog(each)), gl.getProgramInfoLog(program)];
    shaders.forEach((shader) => gl.deleteShader(shader));
    if (linked) return program;
    gl.deleteProgram(program);
    throw new Refusal(logs.join("").replaceAll("\0", "").trim());
  }

  function forgetPrograms(kept) {
    for (const [key, program] of programs) {
      if (programs.size <= kept) return;
      gl.deleteProgram(program);
      programs.delete(key);
    }
  }

  function programFor(pass) {
    const key = pass.vertex_source + pass.source;
    const program = programs.get(key) || link(pass);
    programs.delete(key); // a Map keeps its order, so the least recently used comes first
    programs.set(key, program);
    return program;
  }

  function draw(job, pass, program, objects) {
    gl.useProgram(program);
    for (const { name, type, data } of pass.uniforms) {
      const [suffix, View] = { i: ["i", Int32Array], u: ["ui", Uint32Array] }[type[0]] || ["f", Float32Array];
      const values = new View(fromBase64(data).buffer);
      gl[`uniform${values.length}${suffix}v`](gl.getUniformLocation(program, name), values);
    }
    for (const { name, resource, slot } of pass.bindings.filter((binding) => binding.kind === "block")) {
      const index = gl.getUniformBlockIndex(program, name);
      if (index !== gl.INVALID_INDEX) gl.uniformBlockBinding(program, index, slot);
      gl.bindBufferBase(gl.UNIFORM_BUFFER, slot, objects.get(resource));
    }
    for (const { name, resource, slot } of pass.bindings.filter((binding) => binding.kind === "sampler")) {
      gl.activeTexture(gl.TEXTURE0 + slot);
      gl.bindTexture(dimensions(job.resources[resource]), objects.get(resource));
      gl.uniform1i(gl.getUniformLocation(program, name), slot);
    }
    attach(objects.get(pass.target));
    gl.viewport(0, 0, job.resources[pass.target].width, job.resources[pass.target].height);
    gl.drawArrays(gl.TRIANGLES, 0, 6);
  }

  function attach(texture) {
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
  }

  function readAs([layout, channel, View], channels, { width, height }) {
    const pixels = new View(channels * width * height);
    gl.readPixels(0, 0, width, height, layout, channel, pixels);
    return pixels;
  }

  function read(texture, resource, ownChannels) {
    const [, [ownLayout], always] = FORMATS[resource.format];
    attach(texture);
    if (!ownChannels || resource.format.startsWith("rgba")) return readAs(always, 4, resource);
    if (!readsOneChannel.has(resource.format)) {
      const layout = gl.getParameter(gl.IMPLEMENTATION_COLOR_READ_FORMAT);
      const channel = gl.getParameter(gl.IMPLEMENTATION_COLOR_READ_TYPE);
      readsOneChannel.set(resource.format, layout === ownLayout && channel === always[1]);
    }
    if (readsOneChannel.get(resource.format)) return readAs([ownLayout, ...always.slice(1)], 1, resource);
    const texels = new Uint32Array(readAs(always, 4, resource).buffer);
    const channel = new Uint32Array(texels.length / 4);
    for (let at = 0; at < channel.length; at++) channel[at] = texels[4 * at];
    return channel;
  }

  // A resource's `data` is base64, or a Uint8Array with a buffer of its own.
  // Resolves to { status, message, passes }. A pass's `reads` are Uint8Arrays, with halves widened to floats. They hold
  // four channels a texel, or with `ownChannels` as many as the texture has.
  async function run(job, { ownChannels = false } = {}) {
    const outcome = { status: "done", message: "", passes: [] };
    const objects = new Map();
    forgetPrograms(job.recompile ? 0 : KEPT_PROGRAMS);
    try {
      for (const [name, resource] of Object.entries(job.resources)) objects.set(name, upload(resource));
      for (const pass of job.passes) {
        const started = performance.now();
        const program = programFor(pass);
        const compiled = performance.now();
        draw(job, pass, program, objects);
        const bytesOf = (name) => new Uint8Array(read(objects.get(name), job.resources[name], ownChannels).buffer);
        outcome.passes.push({
          reads: Object.fromEntries(pass.reads.map((name) => [name, bytesOf(name)])),
          compile_seconds: (compiled - started) / 1000,
          run_seconds: (performance.now() - compiled) / 1000,
        });
      }
    } catch (problem) {
      Object.assign(outcome, { status: problem instanceof Refusal ? "rejected" : "error", message: problem.message });
    }
    const error = gl.getError();
    for (const [name, made] of objects) {
      if (job.resources[name].kind === "buffer") gl.deleteBuffer(made);
      else gl.deleteTexture(made);
    }
    // When Chromium's GPU process dies, the page hears of it only in a later task.
    await nextTask();
    if (gl.isContextLost()) return { status: "lost", message: "The browser lost its WebGL context.", passes: [] };
    if (!error) return outcome;
    while (gl.getError()); // so that none is left for the next job
    return { status: "error", message: `WebGL reported error 0x${error.toString(16)}.`, passes: [] };
  }

  // No shader takes part, so other bytes than these are the browser's doing, not the GPU's.
  function returnsKnownBytes(format, texelBytes) {
    const side = 128;
    const data = Uint8Array.from({ length: side * side * texelBytes }, (_, at) => (at * 37 + (at >> 8)) % 251);
    const resource = { format, width: side, height: side, size: data.length, data };
    const texture = upload(resource);
    const returned = new Uint8Array(read(texture, resource, false).buffer);
    gl.deleteTexture(texture);
    return returned.every((byte, at) => byte === data[at]);
  }

  if (!(returnsKnownBytes("rgba8", 4) && returnsKnownBytes("rgba32ui", 16))) {
    throw new Error(
      "This browser alters the pixels that a page reads back, as a guard against fingerprinting, so nothing can be " +
        "tested in it. In Firefox, set privacy.resistFingerprinting and privacy.fingerprintingProtection to false in " +
        "about:config; in Brave, lower Shields for this page; in Safari, leave private browsing.",
    );
  }
  return { describe, run };
}
