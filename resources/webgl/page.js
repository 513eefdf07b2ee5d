// Takes jobs from gpudiag on this computer, and sends back what runner.js gives.
"use strict";

const show = (id, text) => (document.getElementById(id).textContent = text);

// Jobs go on after the last case, while gpudiag looks for causes. Painting each one would take the test's GPU time.
let shownAt = -Infinity;
function showProgress(jobs, done, total) {
  if (performance.now() - shownAt < 500) return;
  shownAt = performance.now();
  document.querySelector("progress").value = total ? done / total : 0;
  show("count", `${total ? `${done} of ${total} cases, ` : ""}${jobs} ${jobs > 1 ? "jobs" : "job"} so far`);
}

// Both ways, a message is one line of JSON and then raw bytes.
const inputs = new Map(); // by the number that gpudiag gave each, since many jobs share them
function unpacked(message) {
  let at = message.indexOf(10) + 1;
  const { job, numbers, sent, dropped, progress } = JSON.parse(new TextDecoder().decode(message.subarray(0, at)));
  for (const [number, length] of sent) inputs.set(number, message.slice(at, (at += length)));
  for (const [name, number] of Object.entries(numbers)) job.resources[name].data = inputs.get(number);
  for (const number of dropped) inputs.delete(number);
  return { job, progress };
}

function packed(job, { status, message, passes }) {
  const times = passes.map((pass) => [pass.compile_seconds, pass.run_seconds]);
  const reads = passes.flatMap((pass, index) => (job.passes[index].reads ?? []).map((name) => pass.reads[name]));
  const parts = [new TextEncoder().encode(`${JSON.stringify({ status, message, times })}\n`), ...reads];
  const body = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    body.set(part, at);
    at += part.length;
  }
  return body;
}

// After a loss a browser may fall back to software, whose results must not pass for the GPU's.
function reopened(renderer) {
  try {
    const runner = createRunner();
    if (runner.describe().renderer === renderer) return runner;
  } catch {}
  const message = "The browser lost its WebGL context and did not get the same GPU back. Restart the browser.";
  return { run: () => ({ status: "stopped", message, passes: [] }) };
}

const socket = new WebSocket(`ws://${location.host}${location.pathname}jobs`);
socket.binaryType = "arraybuffer";
let ending = "This address is used up: each test takes one tab, and gets a new address.";
let runner, renderer;
let jobs = 0;

socket.onopen = () => {
  ending = "The connection to gpudiag has ended.";
  try {
    runner = createRunner();
  } catch (problem) {
    return socket.send(JSON.stringify(problem.message));
  }
  const description = runner.describe();
  socket.send(JSON.stringify(description));
  show("renderer", (renderer = description.renderer));
  show("state", "Testing. Keep this tab open.");
};

socket.onmessage = async ({ data }) => {
  if (typeof data === "string") {
    ending = data;
    return;
  }
  socket.send("");
  const { job, progress } = unpacked(new Uint8Array(data));
  showProgress(++jobs, ...progress);
  const outcome = await runner.run(job, { ownChannels: true });
  socket.send(packed(job, outcome));
  if (outcome.status === "lost") runner = reopened(renderer);
};

socket.onclose = () => {
  document.querySelector("progress").remove();
  document.title = "gpudiag: ended";
  show("count", "");
  show("state", `${ending} You can close this tab.`);
};
