import { defineConfig } from "vitest/config";

const unit = "test/**/*.unit.test.ts";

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
          testTimeout: 600_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
