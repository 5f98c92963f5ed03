// A stack with the first one's name and token, on a backend of its own. While the first is live, it must write nothing.
import assert from "node:assert/strict";
import type { LocalCloud } from "../../src/tools/local-cloud";
import { stateOf } from "./backend";
import { Driver } from "./driver";
import { filesOf, PROGRAM } from "./program";
import type { Stack } from "./stack";

/** Tries an `up` of the same program, with a migration that would lose the rows, and then a `destroy`. */
export async function playTwin(cloud: LocalCloud, name: string, stack: Stack, secrets: () => Set<string>) {
  const twin = await Driver.open(name, PROGRAM, cloud, secrets);
  const { project } = twin;
  try {
    project.write({ ...filesOf(stack), [`migrations/${stack.migrations + 1}_drop.sql`]: "DROP TABLE rounds;" });
    cloud.control.inject(twin.watchWrites());
    const output = await project.fails("up", "--yes", "--skip-preview", "--continue-on-error");
    assert.deepEqual(twin.written, [], `the twin has written:\n${output}`);
    assert.match(output, /another stack called .* is live|no Route matched/);
    assert.deepEqual(twin.names, []);
    await twin.carryOut("destroy", [], []);
    assert.deepEqual([twin.written, stateOf(project).resources], [[], []]);
  } finally {
    project.remove();
  }
}
