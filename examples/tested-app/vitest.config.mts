import { defineConfig } from "vitest/config";

// Deploying takes longer than vitest's ten seconds for a hook.
export default defineConfig({ test: { hookTimeout: 600_000, testTimeout: 60_000 } });
