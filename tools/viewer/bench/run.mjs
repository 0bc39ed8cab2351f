// Measures the page and the server, and fails if a target is missed. docs/viewer.md has the method.
import { readFileSync } from "node:fs";
import { cpus, loadavg } from "node:os";
import { laptop, launch } from "../test/support/browser.mjs";
import { example, longChain } from "../test/support/models.mjs";
import { folderWith, serve } from "../test/support/tcad.mjs";

const root = folderWith({ "cnn.json": example("small-cnn.json"), "long.json": longChain(10_000) });

function verdict(text, isMet) {
  console.log(`${isMet ? "ok    " : "MISSED"} ${text}`);
  if (!isMet) process.exitCode = 1;
}

function reportTimes(name, times, target) {
  times.sort((a, b) => a - b);
  const [least, median, most] = [0, times.length >> 1, times.length - 1].map((index) => Math.round(times[index]));
  verdict(
    `${name}: median ${median} ms, ${least} to ${most} in ${times.length} runs; target ${target} ms`,
    median < target,
  );
}

/** Runs in the page: gives the time at which a frame in which `isDone` holds has been painted. */
function installProbe() {
  window.paintedWhen = (isDone) =>
    new Promise((resolve) => {
      const check = () => (isDone() ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(check));
      requestAnimationFrame(check);
    });
  window.opened = window.paintedWhen(
    () => document.querySelector(".box") && document.querySelector("[role=row][data-path]"),
  );
}

async function withPage(browser, model, measure) {
  const server = await serve(root, model);
  const page = await browser.newPage({ viewport: laptop });
  await page.addInitScript(installProbe);
  await page.goto(server.url);
  const result = await measure(page, await page.evaluate(() => window.opened));
  await page.close();
  await server.stop();
  return result;
}

async function timeRepaints(page) {
  await page.getByRole("button", { name: "Unfold all" }).click();
  const field = page.getByLabel("B", { exact: true });
  const times = [];
  for (let run = 0; run < 31; ++run) {
    await field.evaluate((input) => {
      const macs = () => document.querySelector('[data-key="compute.macs"]').textContent;
      const before = macs();
      window.repainted = new Promise((resolve) => {
        const onKey = async ({ timeStamp }) => resolve((await window.paintedWhen(() => macs() !== before)) - timeStamp);
        input.addEventListener("keydown", onKey, { once: true });
      });
    });
    await field.press("ArrowUp");
    times.push(await page.evaluate(() => window.repainted));
  }
  return times;
}

async function measureMemory() {
  const server = await serve(root, "cnn.json");
  const resident = () => Number(readFileSync(`/proc/${server.pid}/status`, "utf8").match(/VmRSS:\s*(\d+)/)[1]) / 1024;
  const requests = [
    (B) => ["analyze", { options: { B } }],
    (B) => ["analyze", { path: "gpt2", options: { B } }],
    (B) => ["show", { document: example("small-cnn.json"), options: { B } }],
    (B) => ["analyze", { nodes: [`missing${B}`] }],
  ];
  const samples = [];
  for (let count = 1; count <= 10_000; ++count) {
    await (await server.post(...requests[count % requests.length](count))).arrayBuffer();
    if (count % 1000 === 0) samples.push(resident());
  }
  await server.stop();
  const text = samples.map((sample) => sample.toFixed(1)).join(", ");
  verdict(
    `resident MiB after each 1,000 requests: ${text}; target under 5% growth in the second half`,
    samples.at(-1) < 1.05 * samples[4],
  );
}

const browser = await launch();
console.log(`${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}, Chromium ${browser.version()}`);
reportTimes("repaint deepseek-v3 after a batch change", await withPage(browser, "deepseek-v3", timeRepaints), 100);
const openings = [];
for (let run = 0; run < 5; ++run) openings.push(await withPage(browser, "long.json", (_, opened) => opened));
reportTimes("open 10,000 nodes", openings, 2000);
await browser.close();
await measureMemory();
