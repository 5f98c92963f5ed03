import { defineConfig } from "vitest/config";

const unit = "test/**/*.unit.test.ts";

/** The tests start `pulumi` some hundreds of times, and Go's default spends half of that collecting garbage. */
const env = { GOGC: "800" };

export default defineConfig({
  test: {
    maxWorkers: 4,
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
