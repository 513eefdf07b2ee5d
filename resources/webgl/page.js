// Fetches jobs from gpudiag on this computer, and posts back what runner.js gives.
"use strict";

const show = (id, text) => (document.getElementById(id).textContent = text);
const post = (path, body) => fetch(path, { method: "POST", body });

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
  const { job, numbers, sent, dropped } = JSON.parse(new TextDecoder().decode(message.subarray(0, at)));
  for (const [number, length] of sent) inputs.set(number, message.slice(at, (at += length)));
  for (const [name, number] of Object.entries(numbers)) job.resources[name].data = inputs.get(number);
  for (const number of dropped) inputs.delete(number);
  return job;
}

function firstChannel(bytes) {
  const texels = new Uint32Array(bytes.buffer);
  const channel = new Uint32Array(texels.length / 4);
  for (let at = 0; at < channel.length; at++) channel[at] = texels[4 * at];
  return new Uint8Array(channel.buffer);
}

function packed(job, { status, message, passes }) {
  const times = passes.map((pass) => [pass.compile_seconds, pass.run_seconds]);
  const reads = passes.flatMap((pass, index) =>
    job.passes[index].reads.map((name) =>
      job.resources[name].format.startsWith("rgba") ? pass.reads[name] : firstChannel(pass.reads[name]),
    ),
  );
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

async function work() {
  let runner;
  try {
    runner = createRunner();
  } catch (problem) {
    await post("hello", JSON.stringify(problem.message));
    return problem.message;
  }
  const description = runner.describe();
  const hello = await post("hello", JSON.stringify(description));
  if (!hello.ok) return hello.text();
  hello.text().catch(() => {}); // while this reply stays open, gpudiag knows that the tab does
  show("renderer", description.renderer);
  show("state", "Testing. Keep this tab open.");
  let reply = await post("next", "");
  for (let jobs = 1; reply.status === 200; jobs++) {
    showProgress(jobs, ...reply.headers.get("Progress").split("/").map(Number));
    const job = unpacked(new Uint8Array(await reply.arrayBuffer()));
    const outcome = runner.run(job);
    reply = await post("next", packed(job, outcome));
    if (outcome.status === "lost") runner = reopened(description.renderer);
  }
  return reply.text();
}

work()
  .catch(() => "gpudiag is no longer testing this browser.")
  .then((ending) => {
    document.querySelector("progress").remove();
    show("count", "");
    document.title = "gpudiag: ended";
    show("state", `${ending} You can close this tab.`);
  });
