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

// One line of JSON, then the bytes of each read in turn.
function packed(outcome) {
  const reads = [];
  const passes = outcome.passes.map((pass) => {
    reads.push(...Object.entries(pass.reads));
    return { ...pass, reads: Object.keys(pass.reads) };
  });
  const parts = [new TextEncoder().encode(`${JSON.stringify({ ...outcome, passes })}\n`), ...reads.map(([, bytes]) => bytes)];
  const body = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => (body.set(part, at), at + part.length), 0);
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
    const outcome = runner.run(await reply.json());
    reply = await post("next", packed(outcome));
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
