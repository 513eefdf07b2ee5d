// Runs the page's job, and compares each value with the interval that it must lie in.
"use strict";

const SHOWN_ROWS = 12;
const byId = (id) => document.getElementById(id);
const numbers = (text) => new Float64Array(fromBase64(text).buffer);

function fromHalf(bits) {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, bits & 1023];
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25);
}

// Every lane in storage order. A read has four channels a texel, and an integer texture holds its lanes' raw bits.
function lanesOf(pixels, format, element) {
  const [, lanes, bits] = format.match(/^([rgba]+)(\d+)/);
  const own = (channels) => channels.filter((_, at) => at % 4 < lanes.length);
  if (format.endsWith("f")) return own(new Float32Array(pixels.buffer));
  const { buffer } = window[`Uint${bits}Array`].from(own(format.endsWith("i") ? new Uint32Array(pixels.buffer) : pixels));
  if (element === "f16") return Array.from(new Uint16Array(buffer), fromHalf);
  return new window[`${{ f: "Float", u: "Uint", i: "Int" }[element[0]]}${element.slice(1)}Array`](buffer);
}

function conclude(tone, text) {
  byId("result").className = `card toned banner ${tone}`;
  byId("result").textContent = text;
}

function coordinate(index, shape) {
  const stride = (axis) => shape.slice(axis + 1).reduce((product, side) => product * side, 1);
  return `[${shape.map((side, axis) => Math.floor(index / stride(axis)) % side).join(", ")}]`;
}

function digits(value) {
  if (Math.abs(value) >= 2 ** 32) return value.toExponential(8);
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(9)));
}

function addRow(tag, texts) {
  const row = byId("values").insertRow();
  for (const text of texts) row.appendChild(document.createElement(tag)).textContent = text;
}

function check(job, expected, outcome) {
  const pixels = outcome.passes[outcome.passes.length - 1].reads[expected.tensor];
  const lanes = lanesOf(pixels, job.resources[expected.tensor].format, expected.element);
  const columns = ["index", "position", "ideal", "lo", "hi", "gap_lo", "gap_hi"];
  const [index, position, ideal, lo, hi, gapLo, gapHi] = columns.map((name) => numbers(expected[name]));
  const allowed = (value, at) => lo[at] <= value && value <= hi[at] && !(gapLo[at] < value && value < gapHi[at]);
  const actual = position.map((at) => lanes[at]);
  const right = (at) => (Number.isNaN(actual[at]) ? Number.isNaN(ideal[at]) : allowed(actual[at], at));
  const wrong = [...actual.keys()].filter((at) => !right(at));
  if (!wrong.length) return conclude("pass", `PASS: all ${actual.length} values are right.`);
  conclude("fault", `FAIL: ${wrong.length} of ${actual.length} values are wrong.`);
  const inputs = Object.values(expected.inputs).map(numbers);
  addRow("th", ["At", ...Object.keys(expected.inputs), "Got", "Expected"]);
  for (const at of wrong.slice(0, SHOWN_ROWS)) {
    addRow("td", [coordinate(index[at], expected.shape), ...[...inputs, actual, ideal].map((each) => digits(each[at]))]);
  }
  byId("wrong").hidden = false;
}

async function reproduce() {
  const [job, expected] = ["job", "expected"].map((id) => JSON.parse(byId(id).textContent));
  const runner = createRunner();
  byId("renderer").textContent = runner.describe().renderer;
  conclude("skipped", "RUNNING: if this stays, the driver has hung.");
  const outcome = await runner.run(job);
  if (["error", "unsupported"].includes(outcome.status)) conclude("skipped", `NOT RUN: ${outcome.message}`);
  else if (outcome.status !== "done") conclude("fault", `FAIL: ${outcome.message}`);
  else if (expected) check(job, expected, outcome);
  else conclude("pass", "PASS: the shaders compile and run to the end.");
}

reproduce().catch((problem) => conclude("skipped", `NOT RUN: ${problem.message}`));
