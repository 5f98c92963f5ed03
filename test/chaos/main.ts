// `npm run chaos`: see CONTRIBUTING.md.
import { randomInt } from "node:crypto";
import { Command, InvalidArgumentError } from "commander";
import { type CopyRound, playCopies } from "./copies";
import { describe, type Round, runSeries } from "./series";

const ROUNDS_PER_SEED = 10;
const EVENTS = [
  "the neighbour's",
  "under the neighbour",
  "a twin",
  "rename the stack",
  "rotate",
  "cut",
  "lost-replies",
  "gateway-",
];

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("It must be a whole number of 1 or more.");
  return Number(text);
}

async function main() {
  const options = new Command("npm run chaos --")
    .description(`Kills Pulumi at work, recovers and checks the platform. Each seed plays ${ROUNDS_PER_SEED} rounds.`)
    .option("--seed <n>", "the first seed (default: a random one)", count)
    .option("--rounds <n>", `rounds in all (default: 100, or ${ROUNDS_PER_SEED} with --seed)`, count)
    .option("--jobs <n>", "seeds to play at once", count, 1)
    .option("--copies", "play only the copies, of which each seed has as many as rounds")
    .parse()
    .opts<{ seed?: number; rounds?: number; jobs: number; copies?: true }>();
  const { seed: first = randomInt(1, 1e6), rounds = options.seed ? ROUNDS_PER_SEED : 100, jobs } = options;

  const waiting = Array.from({ length: Math.ceil(rounds / ROUNDS_PER_SEED) }, (_, index) => index);
  const passed: Round[] = [];
  const copies: CopyRound[] = [];
  const failed: number[] = [];
  const work = async () => {
    for (let index; (index = waiting.shift()) !== undefined;) {
      const seed = first + index;
      const share = Math.min(ROUNDS_PER_SEED, rounds - index * ROUNDS_PER_SEED);
      const play = async () => {
        copies.push(...(await playCopies(seed, share)));
        if (options.copies) return;
        await runSeries(seed, share, (round) => {
          passed.push(round);
          console.log(`ok seed ${seed} ${describe(round)}`);
        });
      };
      await play().catch((error: Error) => {
        failed.push(seed);
        console.error(error.message);
      });
    }
  };
  await Promise.all(Array.from({ length: jobs }, work));

  const kills = passed.flatMap((round) => round.kills);
  const steps = kills.flatMap((steps) => (steps.length > 0 ? [...new Set(steps)] : ["between steps"])).sort();
  console.log(`\n${passed.length} of ${rounds} rounds passed, with ${kills.length} kills. Under way at a kill:`);
  for (const step of new Set(steps)) {
    console.log(`${String(steps.filter((one) => one === step).length).padStart(5)}  ${step}`);
  }
  console.log("Rounds with:");
  const events = passed.map(({ changes, faults }) => [...changes, ...faults].join(", "));
  for (const what of EVENTS)
    console.log(`${String(events.filter((one) => one.includes(what)).length).padStart(5)}  ${what}`);
  const spoilt = copies.reduce((sum, one) => sum + one.spoilt, 0);
  const whole = copies.filter(({ succeeded }) => succeeded).length;
  console.log(
    `${copies.length} copies passed, with ${spoilt} spoilt calls: ${whole} arrived whole, and the rest failed and left nothing.`,
  );
  if (failed.length > 0) console.error(`Seeds that failed: ${failed.join(", ")}`);
  process.exitCode = failed.length > 0 ? 1 : 0;
}

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
void main();
