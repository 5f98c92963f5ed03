import {
  cloudOptions,
  cloudVerb,
  configOptions,
  portNumber,
  repeated,
  withConfigFlags,
  type Verb,
} from "../shared/flags";
import { UsageError } from "../shared/usage";

const NOTES = `
--persist keeps databases and buckets even through kill -9, remembers --port,
and lets no second dev start in the project. It destroys nothing, so other
providers' resources stay until you take them out of the program.

Under --inspect no call times out. --config-from is read once, at the start.
The timings are 0 by default.`;

export const dev: Verb = withConfigFlags(cloudVerb("dev"))
  .summary("deploy a project to a local cloud, and again at each save")
  .description(
    "Deploys a project to a local cloud, and again at each save. Without --persist, Ctrl-C removes everything.",
  )
  .argument("[dir]", "the folder that holds Pulumi.yaml", ".")
  .option("--persist", "keep the data and the addresses from run to run, in .pulumi-sless")
  .option("--reset", "with --persist, start from empty databases")
  .option("--port <number>", "the port of the functions' URLs", portNumber)
  .option("--inspect", "let a debugger attach to Node handlers, from port 9229 up")
  .option("--watch <path>", "also run Pulumi when this path changes; may be repeated", repeated)
  .addHelpText("after", NOTES)
  .action(async (dir, { persist = false, reset = false, port, inspect, watch = [], ...flags }) => {
    if (reset && !persist) throw new UsageError("--reset is for --persist. Without that, dev always starts empty.");
    const cloud = { ...cloudOptions(flags, process.stdout), dev: { port, inspect } };
    const { runDev } = await import("../dev/run.js");
    await runDev(dir, { cloud, config: configOptions(flags), persists: persist, reset, watch });
  });
