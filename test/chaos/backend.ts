// The file backend, read directly: `pulumi stack export` would cost a second each time.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../support/project";

export function stateOf(project: Project) {
  const { resources = [], pending_operations = [] } = project.checkpoint();
  const pending = pending_operations.map(
    ({ type, resource }) => `${type} ${resource.type.split("/").at(-1).replace(":", ".")}`,
  );
  return { pending, resources };
}

/** A create that was cut short stays pending through later runs, so those of earlier kills are taken out. */
export function stepsSince(earlier: string[], pending: string[]): string[] {
  const steps = [...pending];
  for (const step of earlier) {
    if (step.startsWith("creating") && steps.includes(step)) steps.splice(steps.indexOf(step), 1);
  }
  return steps;
}

/** The step that docs/recovery.md gives for `failed to load checkpoint: EOF`. */
export function removeEmptyAttributes({ scratch }: Project) {
  execFileSync("find", [".pulumi", "-name", "*.attrs", "-empty", "-delete"], { cwd: scratch });
}

/** The state with its history and backups, by path. */
export function savedTexts({ scratch }: Project): [string, string][] {
  return readdirSync(join(scratch, ".pulumi"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => [path, readFileSync(path, "utf8")]);
}
