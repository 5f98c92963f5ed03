import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const unit = "test/**/*.unit.test.ts";
const platform = "test/platform/*.test.ts";

/** With the unit tests, these are `npm test`: the providers, and a story through the real engine for each capability. */
const core = [
  "test/providers/**/*.test.ts",
  "test/components/example.test.ts",
  "test/e2e/{build,first-up,policies,split-stacks}.test.ts",
  "test/docs/django.test.ts",
  "test/tools/cli/{dev,dev-go}.test.ts",
  "test/tools/testing/local.test.ts",
];

const { NODE_EXTRA_CA_CERTS, SSL_CERT_FILE } = process.env;
/** Node takes 60 ms at each start to parse a system's whole list of authorities, and only the installers leave loopback. */
const installersOnly = {
  NODE_EXTRA_CA_CERTS: "",
  npm_config_cafile: SSL_CERT_FILE,
  YARN_HTTPS_CA_FILE_PATH: SSL_CERT_FILE,
};

const env = {
  // The tests start `pulumi` some hundreds of times, and Go's default spends half of that collecting garbage.
  GOGC: "800",
  NODE_OPTIONS: `--require ${JSON.stringify(`${import.meta.dirname}/test/support/quick-start/index.cjs`)}`,
  ...(SSL_CERT_FILE && SSL_CERT_FILE === NODE_EXTRA_CA_CERTS && installersOnly),
};

const faultHarness = {
  setupFiles: ["test/support/fault-harness.ts"],
  retry: { count: 2, condition: /^No request met the lag/ },
};

/** Real PostgreSQL, Pulumi and Kubernetes. The limits only end a hang: no test is timed. */
const system = { exclude: [unit], env, ...faultHarness, testTimeout: 1_200_000, hookTimeout: 600_000 };

/** With no record of a run, vitest starts the biggest files first. These are small, and would be left running alone. */
const LONGEST = /(faults|install|examples|builds|guides|renames|login|django|split-stacks|first-up)\.test\.ts$/;
const LONG = /test\/(e2e|platform|components|chaos|tools\/testing)\//;

class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => (LONGEST.test(moduleId) ? 2 : Number(LONG.test(moduleId)));
    return (await super.sort(files)).sort((a, b) => rank(b) - rank(a));
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: LongestFirst },
    reporters: ["default", "./test/incidents/reporter.ts"],
    maxWorkers: 4,
    maxConcurrency: 8,
    projects: [
      { test: { name: "unit", include: [unit], env, testTimeout: 30_000, ...faultHarness } },
      { test: { name: "core", include: core, ...system } },
      { test: { name: "slow", include: ["test/**/*.test.ts"], ...system, exclude: [unit, platform, ...core] } },
      { test: { name: "platform", include: [platform], ...system, setupFiles: ["test/platform/await-plugin.ts"] } },
    ],
  },
});
