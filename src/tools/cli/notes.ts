// What `--help` says below a verb's options. docs/reference/commands.md is made from that.
import type { Command } from "commander";

const NOTES: Record<string, string> = {
  "pulumi-sless": `
Results go to standard output, and progress and errors to standard error.
Exit code: 0 for success, 1 for a failure, 2 for a usage error, and 130 for an
interrupted verb other than dev and local.

In dev and env, the first Ctrl-C lets Pulumi finish the steps that it has begun,
and then cleans up. A second stops it at once, which can leave real resources.`,

  init: `
If one of its files exists, it writes nothing. Only a package.json with nothing
but dependencies is added to. The project depends on this package in the way
that it was itself installed: by the same tarball, git URL or version.`,

  dev: `
--persist keeps databases and buckets even through kill -9, remembers --port,
and lets no second dev start in the project. It destroys nothing, so other
providers' resources stay until you take them out of the program.

Under --inspect no call times out. --config-from is read once, at the start.
The timings are 0 by default.`,

  local: `
Functions' logs go to standard error. Give pulumi a stack that holds nothing
real. Exit code: the command's, or 127 if there is no such command.`,

  status: `
It calls each URL with its probe. What was changed outside Pulumi is listed, and
pulumi up --refresh undoes it. The last migration is the state's word, and
"backups on" means that the instance has a running storage for them.

Exit code: 1 if something is down or cannot be seen, or the last migration failed.`,

  logs: `
sless has no known route for logs. So this prints the messages of the function's
build and jobs, and the kubectl command for the rest. On a local cloud it prints
the function's output.`,

  invoke: `
Without --data it sends a GET. A private function is sent its token.

A file or a pipe gets the reply's very bytes, but for a secret of the stack, which
is masked, with a note on standard error.

--json prints { ok, status, output, json }, and base64 if the reply is not UTF-8.

Exit code: 1 for a status from 400 up, or a failed job.`,

  sql: `
Each run builds a function, and so leaves an image in the registry.

It is one transaction, read-only without --write. A query may have 64 KiB. A
statement may take 5 minutes, and wait 5 seconds for a lock. A result is cut at
1,000 rows or 32 KiB, and says so. A write that had committed before Ctrl-C stays.

In a project where you use dev, --write needs either that running, or --stack.

--json prints { columns, rows, truncated, commands }, with values as PostgreSQL
writes them.`,

  env: `
These verbs touch only stacks with the tag sless:environment, which env up and
createEnvironment set. One that you rename, or deploy with plain pulumi up, stops
being an environment. Remove its tag sless:expires, and sweep leaves it alone.

A name may be organisation/name. down and sweep do not run the program, so any
branch will do. ls and sweep go on past a failure, and then exit with 1.

--json prints { name, expires, outputs } for up, { name, destroyed } for down,
[{ name, expires, expired }] for ls, and [{ name, expires, destroyed }] for sweep.`,

  up: `
A new environment that fails is destroyed; an older one stays. Without
--config-from, it starts from the config of its last deployment.`,

  doctor: `
--config takes no token. It allows 10 s for a request, 30 s for an upload,
5 minutes for a build, and 1 minute each for an API's reads, a pod, a job and the
clean-up. After kill -9, delete its objects by the prefix that it printed first.

--json prints { ok, findings, event }. A finding has id, section, subject, detail,
fails, and a status of holds, differs or "not checked". One that differs has a
remedy (tolerated, setting, action or none), and may have fixes: [{ setting, value }].

Exit code: 0 if nothing differs but what the client tolerates, 1 otherwise.`,

  check: `
Exit code: 1 if there is a problem, or something could not be checked.`,
};

export function addNotes(command: Command): void {
  const note = NOTES[command.name()];
  if (note) command.addHelpText("after", note);
  command.commands.forEach(addNotes);
}
