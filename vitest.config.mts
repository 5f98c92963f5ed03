import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const unit = "test/**/*.unit.test.ts";

/** The tests run `pulumi` some hundreds of times, and most of a run is start-up and garbage collection. */
const env = {
  GOGC: "800",
  NODE_OPTIONS: `--require ${JSON.stringify(fileURLToPath(new URL("test/support/skip-typescript.cjs", import.meta.url)))}`,
};

export default defineConfig({
  test: {
    maxWorkers: 3,
    maxConcurrency: 8,
    projects: [
      { test: { name: "unit", include: [unit], testTimeout: 30_000 } },
      {
        // Real PostgreSQL, Pulumi and Kubernetes. The limits only end a hang: no test is timed.
        test: {
          name: "system",
          include: ["test/**/*.test.ts"],
          exclude: [unit],
          env,
          testTimeout: 600_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
