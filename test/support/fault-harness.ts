// Runs around every test (see vitest.config.mts), and fails one that injected a fault which then did not happen.
// Such a test would pass on a healthy cloud too, and so proves nothing about the fault.
// With NO_FAULTS=1 every fault is cleared as it is injected: each test that injects one must then fail.
import { AsyncLocalStorage } from "node:async_hooks";
import { afterAll, aroundEach } from "vitest";
import { Faults } from "../../src/tools/local-cloud/faults/faults";
import type { Injection } from "../../src/tools/local-cloud/faults/injection";

class Ledger {
  readonly injections: Injection[] = [];
  readonly excused = new Set<string>();
  readonly backgrounds = new Set<string>();
  drawnAtRandom = false;

  check() {
    if (this.drawnAtRandom && this.injections.some(({ happened }) => happened.size > 0)) return;
    const missed = this.injections.flatMap(({ row, parts, happened }) => {
      if (this.backgrounds.has(row.id)) return [];
      const named = parts.filter((part) => !happened.has(part)).map((part) => `${row.id} ${part}`);
      if (happened.size > 0) return named.filter((name) => !this.excused.has(name));
      return named.length > 0 ? named : [row.id];
    });
    if (missed.length === 0) return;
    // A busy machine can keep a client away for the whole of a lag. The config runs such a test again.
    const kind = missed.every((name) => name.includes(" lag.")) ? "No request met the lag" : "A fault did not happen";
    throw new Error(`${kind}: ${missed.join(", ")}. Provoke it, or see test/support/fault-harness.ts.`);
  }
}

// Tests run concurrently, so each finds its ledger through its own chain of calls.
const ofTest = new AsyncLocalStorage<Ledger>();
const ofFile = new Ledger();
const ledger = () => ofTest.getStore() ?? ofFile;

// Every way to inject a fault ends here.
const { inject } = Faults.prototype;
Faults.prototype.inject = function (...faults) {
  const injections = inject.apply(this, faults);
  ledger().injections.push(...injections);
  if (process.env.NO_FAULTS) this.clear();
  return injections;
};

aroundEach(async (runTest, { task }) => {
  const own = new Ledger();
  await ofTest.run(own, runTest);
  // For test/incidents/reporter.ts.
  const happened = own.injections.filter(({ happened }) => happened.size > 0);
  Object.assign(task.meta, { faults: happened.map(({ row }) => row.id) });
  if (task.result?.state === "pass") own.check();
});
afterAll(() => ofFile.check());

/**
 * Excuses parts of a fault, such as `outcome[0]` or `dialect.sideBySide`, that a careful client never provokes.
 * Another part must still happen.
 */
export function mayNotHappen(id: string, ...parts: string[]) {
  for (const part of parts) ledger().excused.add(`${id} ${part}`);
}

/** For a fault that only sets the scene, and that the test says nothing about. It need not happen. */
export function isBackground(id: string) {
  ledger().backgrounds.add(id);
}

/** For a test that draws its faults blindly: one of them must happen. */
export function faultsAreDrawnAtRandom() {
  ledger().drawnAtRandom = true;
}
