#!/usr/bin/env node
// Only the grammar is here. A verb's code is loaded when it runs, so that --help and a typo answer at once.
import { Command, InvalidArgumentError, Option } from "commander";
import type { SqlFlags } from "./verbs/sql";
import type { InvokeFlags } from "./verbs/invoke";
import type { LogsFlags } from "./verbs/logs";
import type { StackFlags } from "./shared/on-stack";
import type { DevFlags } from "./dev/run";
import type { DoctorFlags } from "./verbs/doctor";
import type { EnvFlags, SweepFlags, UpFlags } from "./verbs/env/shared";
import type { ImportFlags } from "./verbs/import";
import type { InitFlags } from "./verbs/init";
import type { LocalFlags } from "./verbs/local";
import type { CheckFlags } from "./verbs/platform/check";
import { addNotes } from "./notes";
import { fail } from "./shared/terminal";
import { USAGE_ERROR } from "./shared/usage";

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function pair(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!key?.trim()) throw new InvalidArgumentError("It must be KEY=VALUE.");
  return { ...earlier, [key.trim()]: value! };
}

/** Commander would quote the argument in its error. */
function secretPair(text: string, earlier?: Record<string, string>): Record<string, string> {
  if (!/^\s*[^=\s][^=]*=/.test(text)) program.error("error: --secret must be KEY=VALUE.");
  return pair(text, earlier);
}

function integer(text: string): number {
  if (!/^\s*\d+\s*$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

const withCloudOptions = (command: Command): Command =>
  command
    .option("--fault <id>", "make the cloud misbehave in a known way; may be repeated", collect)
    .option("--timing <key=ms>", "how long a kind of work takes, as buildMs=500 or buildMs=200-800", pair)
    .option("--seed <number>", "decides each range of --timing and each fault that has a probability", integer)
    .option("--namespace <name>", "one more tenant namespace; may be repeated", collect);

const withConfigOptions = (command: Command): Command =>
  command
    .option("--config-from <stack>", "copy this stack's config, secrets included")
    .option("-c, --config <key=value>", "set a config value; may be repeated", pair)
    .option("--secret <key=value>", "set a secret config value; may be repeated", secretPair);

const program: Command = new Command("pulumi-sless")
  .description("A local loop, a look into a running stack, and an environment per pull request, for sless and Nubes.")
  .enablePositionalOptions();

program
  .command("init")
  .summary("write a project that works: a function, a database, a migration and a test")
  .description("Writes a project with a function, a database, a migration and a test. It overwrites no file.")
  .argument("[dir]", "where to write it", ".")
  .option("--python", "write the handler in Python")
  .action(async (dir: string, flags: InitFlags) => (await import("./verbs/init.js")).init(dir, flags));

withCloudOptions(withConfigOptions(program.command("dev")))
  .summary("deploy a project to a local cloud, and again at each save")
  .description(
    "Deploys a project to a local cloud, and again at each save. Without --persist, Ctrl-C removes everything.",
  )
  .argument("[dir]", "the folder that holds Pulumi.yaml", ".")
  .option("--persist", "keep the data and the addresses from run to run, in .pulumi-sless")
  .option("--reset", "with --persist, start from empty databases")
  .option("--port <number>", "the port of the functions' URLs", integer)
  .option("--inspect", "let a debugger attach to Node handlers, from port 9229 up")
  .option("--watch <path>", "also run Pulumi when this path changes; may be repeated", collect)
  .action(async (dir: string, flags: DevFlags) => (await import("./dev/run.js")).dev(dir, flags));

withCloudOptions(program.command("local"))
  .summary("run a local cloud, alone or around a command")
  .description("Starts a local cloud. Prints its variables and waits for Ctrl-C, or runs a command under them.")
  .usage("[options] [-- command...]")
  .argument("[command...]", "the command to run, whose exit code becomes this one's")
  .option("--list-faults", "print the known faults, and start nothing")
  .option("--json", "print the variables or the faults as JSON")
  .passThroughOptions()
  .action(async (command: string[], flags: LocalFlags) => (await import("./verbs/local.js")).local(command, flags));

const stackVerb = (name: string, summary: string): Command =>
  program
    .command(name)
    .description(summary)
    .option("-s, --stack <name>", "the stack (default: the running dev, or else the selected one)")
    .option("-C, --cwd <dir>", "the folder that holds Pulumi.yaml")
    .option("--json", "print the result as JSON");
const FUNCTION = ["<function>", "its name in the program"] as const;
const DATABASE = ["<database>", "its name in the program"] as const;

stackVerb("status", "show each function, trigger and database as it is now").action(async (flags: StackFlags) =>
  (await import("./verbs/status.js")).status(flags),
);

stackVerb("logs", "show what sless says of a function, and how to read its output")
  .argument(...FUNCTION)
  .option("-f, --follow", "on a local cloud, go on printing until Ctrl-C")
  .action(async (name: string, flags: LogsFlags) => (await import("./verbs/logs.js")).logs(name, flags));

stackVerb("invoke", "call a function at its URL, or run one that has none in a job")
  .argument(...FUNCTION)
  .option("-d, --data <json>", "the body of a POST, or the job's event")
  .action(async (name: string, flags: InvokeFlags) =>
    (await import("./verbs/invoke.js")).invokeFunction(name, flags),
  );

stackVerb("sql", "run a query inside the platform, as the database's owner")
  .argument(...DATABASE)
  .argument("<query>", "one statement, or with --write several")
  .option("--write", "let it change the database")
  .action(async (name: string, query: string, flags: SqlFlags) =>
    (await import("./verbs/sql.js")).runQuery(name, query, flags),
  );

stackVerb("backup", "back up a database's instance, and wait for that")
  .argument(...DATABASE)
  .action(async (name: string, flags: StackFlags) => (await import("./verbs/sql.js")).backup(name, flags));

const env = program.command("env").description("manage expiring environments on the real services");
const envVerb = (name: string, description: string): Command =>
  env
    .command(name)
    .description(description)
    .option("-C, --cwd <dir>", "the folder that holds Pulumi.yaml", ".")
    .option("--json", "print the result as JSON");
const INLINE = ["--inline", "work on the environments of inline programs that were given no folder"] as const;

withConfigOptions(envVerb("up", "create or update an environment, and renew its expiry"))
  .argument("<name>", "the stack's name, such as pr-12")
  .option("--ttl <duration>", "how long until sweep may destroy it, such as 90m or 7d (default: 24h)")
  .option("--secrets-provider <provider>", "for a new stack, as in pulumi stack init")
  .option("--show-secrets", "print secret outputs in clear")
  .action(async (name: string, flags: UpFlags) => (await import("./verbs/env/shared.js")).up(name, flags));

envVerb("down", "destroy an environment with its data, if it exists")
  .argument("<name>", "the stack's name")
  .option(...INLINE)
  .action(async (name: string, flags: EnvFlags) => (await import("./verbs/env/shared.js")).down(name, flags));

envVerb("ls", "list the project's environments")
  .option(...INLINE)
  .action(async (flags: EnvFlags) => (await import("./verbs/env/shared.js")).ls(flags));

envVerb("sweep", "destroy the environments that have expired")
  .option("--dry-run", "only say which they are")
  .option(...INLINE)
  .action(async (flags: SweepFlags) => (await import("./verbs/env/shared.js")).sweep(flags));

program
  .command("doctor")
  .summary("check your tools, token and endpoints, and this package's assumptions")
  .description(
    "Checks your tools, token and endpoints, then what this package assumes about sless and Nubes. " +
      "It only reads, unless --write is given, and it never writes to Nubes.",
  )
  .option("--write", "also build and call throwaway sless objects, and remove them")
  .option("-s, --stack <name>", "read the settings from this stack's config too")
  .option("-C, --cwd <dir>", "the Pulumi project that --stack belongs to")
  .option("-c, --config <key=value>", "a setting, such as sless:namespace=default; may be repeated", collect)
  .option("--runtime <name>", "the runtime that your functions use, so that no other is asked for")
  .option("--json", "print the report as JSON")
  .action(async (flags: DoctorFlags) => (await import("./verbs/doctor.js")).doctor(flags));

program
  .command("import")
  .summary("write a program that adopts what exists in Nubes")
  .description(
    "Writes a TypeScript program that adopts the Nubes objects of a Terraform state, or without one, every running " +
      "instance of the account. Settings come from the live API. It only reads, and overwrites no file.",
  )
  .option("--state <file>", "a Terraform state, or - for standard input")
  .option("--out <file>", "where to write the program (default: standard output)")
  .option("-s, --stack <name>", "read the settings from this stack's config too, and leave out what it owns")
  .option("-C, --cwd <dir>", "the Pulumi project that --stack belongs to")
  .option("-c, --config <key=value>", "a setting, such as nubes:endpoint=test; may be repeated", collect)
  .action(async (flags: ImportFlags) => (await import("./verbs/import.js")).importProgram(flags));

program
  .command("platform")
  .description("look at a Kubernetes cluster, as its admin")
  .command("check")
  .summary("say what would stop an install, or what is unhealthy after one")
  .description(
    "Says what would stop an install of Platform, or what is unhealthy after one, and how to fix each. It only " +
      "reads. Give the routing that you mean to use; without it, that of the cluster's installation is checked.",
  )
  .option("--kubeconfig <file>", "as for kubectl")
  .option("--context <name>", "as for kubectl")
  .option("--ingress-class <name>", "the Ingress's class (default: nginx)")
  .option("--tls-secret <name>", "the Secret in sless that holds the certificate")
  .option("--issuer <name>", "a cert-manager Issuer in sless")
  .addOption(new Option("--cluster-issuer <name>", "a cert-manager ClusterIssuer").conflicts("issuer"))
  .addOption(
    new Option("--gateway <namespace/name[/listener]>", "a Gateway, in place of an Ingress") //
      .conflicts(["ingressClass", "tlsSecret", "issuer", "clusterIssuer"]),
  )
  .option("--json", "print the report as JSON")
  .action(async (flags: CheckFlags) => (await import("./verbs/platform/check.js")).check(flags));

function markUsageErrors(command: Command): void {
  command.showHelpAfterError("Add --help for the usage.");
  command.exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : USAGE_ERROR));
  command.commands.forEach(markUsageErrors);
}
markUsageErrors(program);
addNotes(program);

// A closed terminal or pipe is no failure, and must not cut a clean-up short.
process.stderr.on("error", () => {});
process.stdout.on("error", ({ code, message }: NodeJS.ErrnoException) => {
  // But a full disk has cut the result short.
  if (code !== "EPIPE" && !process.stdout.isTTY) fail(new Error(`Cannot write the output: ${message}`));
});

program.parseAsync().catch(fail);
