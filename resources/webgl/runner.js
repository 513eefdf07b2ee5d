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
  gl.pixelStorei(gl.PACK_ALIGNMENT, 1);
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());

  // Each type of channel, by numpy's name for it.
  const CHANNELS = {
    f4: [gl.FLOAT, Float32Array],
    f2: [gl.HALF_FLOAT, Uint16Array],
    u4: [gl.UNSIGNED_INT, Uint32Array],
    u2: [gl.UNSIGNED_SHORT, Uint16Array],
    u1: [gl.UNSIGNED_BYTE, Uint8Array],
    i4: [gl.INT, Int32Array],
    i2: [gl.SHORT, Int16Array],
    i1: [gl.BYTE, Int8Array],
  };

  // How a format's texels are written, and the one way to read them that every browser has.
  function formatOf(name) {
    const [, lanes, bits, kind] = name.match(/^([rgba]+)(\d+)(f|u|i|)/);
    const layout = (of) => gl[(of === "r" ? "RED" : of.toUpperCase()) + (name.endsWith("i") ? "_INTEGER" : "")];
    const written = [layout(lanes), ...CHANNELS[`${kind || "u"}${bits / 8}`]];
    const always = [layout("rgba"), ...CHANNELS[kind ? `${kind}4` : "u1"]];
    return { internal: gl[name.toUpperCase()], channels: lanes.length, written, always };
  }

  const programs = new Map();
  const readsOwnChannels = new Map(); // by format: whether this browser can
  class Ending extends Error {
    constructor(status, message) {
      super(message);
      this.status = status;
    }
  }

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
        draw_buffers: gl.getParameter(gl.MAX_DRAW_BUFFERS),
        block_alignment: gl.getParameter(gl.UNIFORM_BUFFER_OFFSET_ALIGNMENT),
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

  const dimensions = ({ depth, layered }) => (layered ? gl.TEXTURE_2D_ARRAY : depth ? gl.TEXTURE_3D : gl.TEXTURE_2D);

  function create(resource, forIndices = false) {
    if (resource.kind === "buffer") {
      // WebGL keeps a buffer of indices apart from every other use.
      const [buffer, use] = [gl.createBuffer(), forIndices ? gl.ELEMENT_ARRAY_BUFFER : gl.ARRAY_BUFFER];
      gl.bindBuffer(use, buffer);
      gl.bufferData(use, contents(resource), gl.STATIC_DRAW);
      return buffer;
    }
    const texture = gl.createTexture();
    fill(texture, resource, contents(resource));
    return texture;
  }

  function fill(texture, resource, bytes) {
    const { internal, written: [layout, channel, View] } = formatOf(resource.format);
    const [kind, texels, { width, height, depth }] = [dimensions(resource), new View(bytes.buffer), resource];
    gl.bindTexture(kind, texture);
    if (depth) gl.texImage3D(kind, 0, internal, width, height, depth, 0, layout, channel, texels);
    else gl.texImage2D(kind, 0, internal, width, height, 0, layout, channel, texels);
  }

  function link(pass) {
    const program = gl.createProgram();
    const shaders = [[gl.VERTEX_SHADER, pass.draw.vertex], [gl.FRAGMENT_SHADER, pass.module]].map(([stage, { text }]) => {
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
    if (linked) return { program, uniforms: activeUniforms(program) };
    gl.deleteProgram(program);
    throw new Ending("rejected", logs.join("").replaceAll("\0", "").trim());
  }

  // Those outside blocks, by name, as the browser's compiler found them.
  function activeUniforms(program) {
    const found = new Map();
    for (let index = gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS) - 1; index >= 0; index--) {
      const { name } = gl.getActiveUniform(program, index);
      const location = gl.getUniformLocation(program, name);
      if (location) found.set(name.replace(/\[0\]$/, ""), location);
    }
    return found;
  }

  function forgetPrograms(kept) {
    for (const [key, { program }] of programs) {
      if (programs.size <= kept) return;
      gl.deleteProgram(program);
      programs.delete(key);
    }
  }

  function programFor(pass) {
    const key = pass.draw.vertex.text + pass.module.text;
    const program = programs.get(key) || link(pass);
    programs.delete(key); // a Map keeps its order, so the least recently used comes first
    programs.set(key, program);
    return program;
  }

  function setUniform(location, type, bytes) {
    const [suffix, View] = { i: ["i", Int32Array], b: ["i", Int32Array], u: ["ui", Uint32Array] }[type[0]] || ["f", Float32Array];
    const values = new View(bytes.buffer);
    if (type.startsWith("mat")) gl[`uniformMatrix${type.slice(3)}fv`](location, false, values);
    else gl[`uniform${type.match(/vec(\d)/)?.[1] ?? 1}${suffix}v`](location, values);
  }

  function bind(program, binding, resource, made) {
    const { name, index = 0, offset = 0, size = resource.size - offset, filter = "nearest", wrap = "clamp" } = binding;
    const slot = binding.slot + index;
    if (binding.kind === "block") {
      const block = gl.getUniformBlockIndex(program, name);
      if (block !== gl.INVALID_INDEX) gl.uniformBlockBinding(program, block, slot);
      return gl.bindBufferRange(gl.UNIFORM_BUFFER, slot, made, offset, size);
    }
    if (filter === "linear" && resource.format.endsWith("32f") && !gl.getExtension("OES_texture_float_linear")) {
      throw new Ending("unsupported", "This browser cannot filter 32-bit float textures.");
    }
    const kind = dimensions(resource);
    gl.activeTexture(gl.TEXTURE0 + slot);
    gl.bindTexture(kind, made);
    for (const use of ["MIN", "MAG"]) gl.texParameteri(kind, gl[`TEXTURE_${use}_FILTER`], gl[filter.toUpperCase()]);
    for (const axis of "STR") gl.texParameteri(kind, gl[`TEXTURE_WRAP_${axis}`], wrap === "clamp" ? gl.CLAMP_TO_EDGE : gl.REPEAT);
    gl.uniform1i(gl.getUniformLocation(program, name), slot);
  }

  function draw(job, { uploads = [], uniforms = [], bindings = [], draw: call }, linked, objects) {
    const known = new Set([...uniforms.map(({ name }) => name), ...bindings.map(({ name }) => name.split("[")[0])]);
    const unset = [...linked.uniforms.keys()].find((name) => !known.has(name));
    if (unset) throw new Ending("unsupported", `gpudiag could not read the declaration of the uniform ${unset}.`);
    for (const { resource, data, offset } of uploads) {
      if (job.resources[resource].kind === "texture") {
        fill(objects.get(resource), job.resources[resource], fromBase64(data));
      } else {
        gl.bindBuffer(gl.COPY_WRITE_BUFFER, objects.get(resource));
        gl.bufferSubData(gl.COPY_WRITE_BUFFER, offset, fromBase64(data));
      }
    }
    gl.useProgram(linked.program);
    for (const { name, type, data } of uniforms) {
      if (linked.uniforms.has(name)) setUniform(linked.uniforms.get(name), type, fromBase64(data));
    }
    for (const each of bindings) bind(linked.program, each, job.resources[each.resource], objects.get(each.resource));
    const { width, height } = job.resources[call.targets[0]];
    attach(call.targets.map((name) => objects.get(name)));
    gl.viewport(...(call.viewport ?? [0, 0, width, height]));
    drawVertices(linked.program, call, objects);
  }

  function drawVertices(program, { attributes = {}, indices, mode = "triangles", count = 6 }, objects) {
    const enabled = [];
    for (const [name, stream] of Object.entries(attributes)) {
      const { resource, channel = "f4", components = 1, offset = 0, stride = 0, normalized = false } = stream;
      const location = gl.getAttribLocation(program, name);
      if (location < 0) continue;
      gl.bindBuffer(gl.ARRAY_BUFFER, objects.get(resource));
      gl.vertexAttribPointer(location, components, CHANNELS[channel][0], normalized, stride, offset);
      gl.enableVertexAttribArray(location);
      enabled.push(location);
    }
    if (indices) {
      gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, objects.get(indices.resource));
      gl.drawElements(gl[mode.toUpperCase()], count, CHANNELS[indices.channel][0], indices.offset ?? 0);
    } else {
      gl.drawArrays(gl[mode.toUpperCase()], 0, count);
    }
    for (const location of enabled) gl.disableVertexAttribArray(location);
  }

  let attached = 0;
  function attach(textures) {
    for (let at = 0; at < Math.max(attached, textures.length); at++) {
      gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0 + at, gl.TEXTURE_2D, textures[at] ?? null, 0);
    }
    if (attached !== textures.length) gl.drawBuffers(textures.map((_, at) => gl.COLOR_ATTACHMENT0 + at));
    attached = textures.length;
  }

  function readAs([layout, channel, View], channels, { width, height }) {
    const pixels = new View(channels * width * height);
    gl.readPixels(0, 0, width, height, layout, channel, pixels);
    return pixels;
  }

  function read(texture, resource, ownChannels) {
    const { channels, written: [ownLayout], always } = formatOf(resource.format);
    attach([texture]);
    if (!ownChannels || channels === 4) return readAs(always, 4, resource);
    if (!readsOwnChannels.has(resource.format)) {
      const layout = gl.getParameter(gl.IMPLEMENTATION_COLOR_READ_FORMAT);
      const channel = gl.getParameter(gl.IMPLEMENTATION_COLOR_READ_TYPE);
      readsOwnChannels.set(resource.format, layout === ownLayout && channel === always[1]);
    }
    if (readsOwnChannels.get(resource.format)) return readAs([ownLayout, ...always.slice(1)], channels, resource);
    // As bits, since copying a float may change a NaN.
    const Bits = always[2].BYTES_PER_ELEMENT === 4 ? Uint32Array : Uint8Array;
    const texels = new Bits(readAs(always, 4, resource).buffer);
    const own = new Bits((texels.length / 4) * channels);
    for (let at = 0; at < own.length; at++) own[at] = texels[4 * Math.floor(at / channels) + (at % channels)];
    return own;
  }

  const holdsIndices = (job, name) => job.passes.some((pass) => pass.draw.indices?.resource === name);

  // Fields at their defaults are left out of a job. A resource's `data` is base64, or a Uint8Array with a buffer of its own.
  // Resolves to { status, message, passes }. A pass's `reads` are Uint8Arrays, with channels at full width. They hold
  // four channels a texel, or with `ownChannels` as many as the texture has.
  async function run(job, { ownChannels = false } = {}) {
    const outcome = { status: "done", message: "", passes: [] };
    const objects = new Map();
    forgetPrograms(job.recompile ? 0 : KEPT_PROGRAMS);
    try {
      for (const [name, resource] of Object.entries(job.resources)) objects.set(name, create(resource, holdsIndices(job, name)));
      for (const pass of job.passes) {
        const started = performance.now();
        const program = programFor(pass);
        const compiled = performance.now();
        draw(job, pass, program, objects);
        const bytesOf = (name) => new Uint8Array(read(objects.get(name), job.resources[name], ownChannels).buffer);
        outcome.passes.push({
          reads: Object.fromEntries((pass.reads ?? []).map((name) => [name, bytesOf(name)])),
          compile_seconds: (compiled - started) / 1000,
          run_seconds: (performance.now() - compiled) / 1000,
        });
      }
    } catch (problem) {
      Object.assign(outcome, { status: problem.status ?? "error", message: problem.message });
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
    const texture = create(resource);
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
