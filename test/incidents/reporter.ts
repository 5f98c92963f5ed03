// Fails a run in which a file ran whole, and an incident that relies on it was not guarded by a test that passed.
import { join, relative } from "node:path";
import type { Reporter, TestModule, Vitest } from "vitest/node";
import { knownFaults } from "../../src/tools/local-cloud/known-faults";
import { FAULT, INCIDENTS } from "./incidents";

export interface Passed {
  name: string;
  /** The faults that happened in it. */
  faults?: string[];
}

/** The incidents that rely on `file`, and that its passed tests leave without a guard. */
export function unguarded(file: string, passed: Passed[]): string[] {
  const isGuarded = (incident: string) => {
    if (file !== FAULT) return passed.some(({ name }) => name.split(/[\s,:"']+/).includes(incident));
    const fault = knownFaults.find(({ id, aliases }) => [id, ...aliases].includes(incident));
    return passed.filter(({ faults }) => faults?.includes(fault?.id ?? "")).length >= 2;
  };
  return Object.entries(INCIDENTS)
    .filter(([incident, files]) => Array.isArray(files) && files.includes(file) && !isGuarded(incident))
    .map(([incident]) => incident);
}

export default class IncidentReporter implements Reporter {
  private vitest!: Vitest;

  onInit(vitest: Vitest) {
    this.vitest = vitest;
  }

  onTestRunEnd(modules: readonly TestModule[]) {
    const { root, testNamePattern } = this.vitest.config;
    if (testNamePattern) return;
    for (const { moduleId, children } of modules) {
      const file = relative(join(root, "test"), moduleId);
      const passed = [...children.allTests("passed")].map((test) => ({ name: test.fullName, ...test.meta() }));
      for (const incident of unguarded(file, passed)) {
        this.vitest.logger.error(`The incident ${incident} has no test that passed in test/${file}.`);
        process.exitCode = 1;
      }
    }
  }
}
