import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../support/project";

/** A kill while Pulumi writes its state can cut the file short. docs/recovery.md says to put its backup back. */
export function restoreTornState({ scratch }: Project) {
  const stacks = join(scratch, ".pulumi/stacks");
  for (const path of readdirSync(stacks, { recursive: true, encoding: "utf8" })) {
    if (!path.endsWith(".json")) continue;
    const file = join(stacks, path);
    try {
      JSON.parse(readFileSync(file, "utf8"));
    } catch {
      copyFileSync(`${file}.bak`, file);
    }
  }
}
