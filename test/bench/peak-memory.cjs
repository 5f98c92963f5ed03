// Preloaded into every Node process of a run. The engine kills the provider's, so each reports as it goes.
const { renameSync, writeFileSync } = require("node:fs");

const [, role] = /cmd.(dynamic-provider|run)\b/.exec(process.argv[1] ?? "") ?? [];
const file = `${process.env.BENCH_PEAK_MEMORY}-${role}`;
if (role) {
  setInterval(() => {
    writeFileSync(`${file}.new`, String(process.resourceUsage().maxRSS * 1024));
    renameSync(`${file}.new`, file);
  }, 100).unref();
}
