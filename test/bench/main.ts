// `npm run bench`: runs the rows, and prints their figures. docs/performance.md has the method.
import { cpus, loadavg, totalmem } from "node:os";
import { Command, InvalidArgumentError, Option } from "commander";
import { execa } from "execa";
import { cleanEnv } from "../support/project";
import { app, realistic } from "./rows/app";
import { idleScale, preview, scale } from "./rows/functions";
import { dump } from "./rows/dump";
import { history } from "./rows/history";
import { http } from "./rows/http";
import { lateness } from "./rows/lateness";
import { reset, save } from "./rows/loop";
import { members } from "./rows/members";
import { user } from "./rows/requests";
import { startup } from "./rows/startup";
import { state } from "./rows/state";
import { type Figure, PARALLEL, REALISTIC, type Row, SHORT } from "./setup";

// `startup` is first, while nothing is warm. `state` puts the app's packages in the local cloud's cache.
const USUAL = { startup, lateness, user, state, members, app, history, preview, save, reset, http, dump };
const ROWS: Record<string, Row> = { ...USUAL, realistic, scale, idleScale };

const DECIMALS = { x: 3, s: 1, MB: 0, bytes: 0, "": 1 };

function isMet({ value, goal }: Figure): boolean | undefined {
  if (!goal) return undefined;
  return "under" in goal ? value < goal.under : "atLeast" in goal ? value >= goal.atLeast : value <= goal.atMost;
}

function format(figure: Figure): string {
  const { what, value, unit, goal } = figure;
  const number = Number.isInteger(value) ? String(value) : value.toFixed(DECIMALS[unit]);
  const bound =
    goal && Object.entries(goal).map(([kind, limit]) => `${kind.replace(/[A-Z]/, " $&").toLowerCase()} ${limit}`)[0];
  const verdict = bound ? `${bound}: ${isMet(figure) ? "met" : "MISSED"}` : "";
  return `  ${what.padEnd(50)} ${number.padStart(7)} ${unit.padEnd(6)} ${verdict}`.trimEnd();
}

async function main({ json, long, only, seed }: { json?: boolean; long?: boolean; only?: string[]; seed: number }) {
  const conditions = {
    machine: `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`,
    load: loadavg()[0],
    node: process.version,
    pulumi: (await execa("pulumi", ["version"], { env: cleanEnv() })).stdout,
    parallel: PARALLEL,
    seed,
  };
  // With --json, the table is the progress report.
  const print = json ? console.error : console.log;
  print(
    Object.entries(conditions)
      .map(([key, value]) => `${key} ${value}`)
      .join("; "),
  );

  const rows: Record<string, object[]> = {};
  for (const name of Object.keys(ROWS).filter((name) => only?.includes(name) ?? (long || name in USUAL))) {
    try {
      const figures = await ROWS[name]({ seed });
      rows[name] = figures.map((figure) => ({ ...figure, met: isMet(figure) }));
      print(["", name, ...figures.map(format)].join("\n"));
    } catch (error) {
      console.error(`\n${name} failed: ${(error as Error).stack}`);
      process.exitCode = 1;
    }
  }
  if (json)
    console.log(JSON.stringify({ ...conditions, profiles: { short: SHORT, realistic: REALISTIC }, rows }, null, 2));
}

function parseSeed(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

void new Command("npm run bench --")
  .description("Measures the package through the real engine on the local cloud. A missed goal is no failure.")
  .addOption(new Option("--only <row...>", "run these rows alone").choices(Object.keys(ROWS)))
  .option("--long", "also run `realistic`, `scale` and `idleScale`")
  .option("--seed <number>", "decides the platform's times", parseSeed, 1)
  .option("--json", "print the figures as JSON")
  .action(main)
  .parseAsync();
