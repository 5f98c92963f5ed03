// `npm run test:full` starts while the Kubernetes plugin is still being built, and ends the run if that build fails.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const root = process.env.TOOLS_OF;
while (root && !existsSync(join(root, ".tools/kubernetes-plugin.json"))) await sleep(1000);
