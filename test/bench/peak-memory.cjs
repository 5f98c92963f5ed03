// Preloaded into every Node process of a run. The engine kills the provider's, so it reports as it goes.
const { renameSync, writeFileSync } = require("node:fs");

const file = process.env.BENCH_PEAK_MEMORY;
if (process.argv[1]?.includes("dynamic-provider")) {
  setInterval(() => {
    writeFileSync(`${file}.new`, String(process.resourceUsage().maxRSS * 1024));
    renameSync(`${file}.new`, file);
  }, 100).unref();
}
