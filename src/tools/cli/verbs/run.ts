import type { Descriptor, RunResult } from "../../../pod/protocol/command";
import { refuseIfMeantForDev, requireDashes } from "../shared/command-line";
import { stackVerb, type Verb } from "../shared/flags";
import { showBytes, showJson } from "../shared/masked-output";
import { fail, say } from "../shared/terminal";

const NOTES = `
The command runs in a job, at the top of the function's folder, with no shell
and no input. For a shell, write -- sh -c '…'; for a variable, -- env KEY=value.
Its output comes when it has ended, and the exit code is its own.

It is ended after 15 minutes, with code 124. Of more than 512 KiB of output the
middle is left out, and if that cuts a file or a pipe short, the code is not 0.
After Ctrl-C the job is deleted, but the platform may let its pod run on.

In a project where you use dev, it needs either that running, or --stack.

--json prints { exitCode, stdout, stderr }.`;

/** As `timeout` has it. */
const TIMED_OUT = 124;

export const runVerb: Verb = stackVerb("run")
  .description("run a command on the platform, with a function's code and variables")
  .usage("[options] <function> -- <command...>")
  .argument("<function>", "its name in the program, or that of a Migrations with a command")
  .argument("<command...>", "a program and its arguments")
  .addHelpText("after", NOTES)
  .action(async (name, command, flags) => {
    requireDashes(command, "run api -- python manage.py check");
    await refuseIfMeantForDev(flags, "this would run in");
    const { onStack } = await import("../shared/on-stack.js");
    const { RUN_LIMIT_SEC, runCommand } = await import("../../stack/deployed/run.js");
    await onStack(flags, async (stack) => {
      const { result, leftover } = await runCommand(stack, name, command);
      const { code, timedOut, dropped } = result;
      const isCut = dropped[0] > 0 && !process.stdout.isTTY;
      const exitCode = (process.exitCode = timedOut ? TIMED_OUT : code || Number(isCut));
      const [stdout, stderr] = [bytesOf(result, 1), bytesOf(result, 2)];
      if (flags.json) showJson({ exitCode, stdout: stdout.toString(), stderr: stderr.toString() });
      else {
        showBytes(stdout);
        showBytes(stderr, process.stderr);
      }
      if (timedOut) say(`The command was ended after ${RUN_LIMIT_SEC / 60} minutes.`);
      if (dropped.some(Boolean)) {
        say(
          `The command exited with ${code}, and ${dropped[0] + dropped[1]} bytes from the middle of its output are left out.`,
        );
      }
      if (leftover) fail(leftover);
    });
  });

/** Whole, so that no secret escapes its mask by lying in two pieces. */
function bytesOf({ output }: RunResult, wanted: Descriptor): Buffer {
  return Buffer.concat(output.flatMap(({ descriptor, bytes }) => (descriptor === wanted ? [bytes] : [])));
}
