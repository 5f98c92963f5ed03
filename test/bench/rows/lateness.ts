import { seededRandom } from "../../../src/tools/local-cloud/base/random";
import { draw } from "../../../src/tools/local-cloud/dialects/timing";
import { followOperations } from "../../support/polling";
import { polled, TERRAFORM_POLL } from "../model";
import { type Figure, mean, range, REALISTIC, type Row, sum } from "../setup";

const RUNS = 2000;

/** How late a Nubes operation of realistic length is seen to end, on a virtual clock. */
export const lateness: Row = async ({ seed }) => {
  const random = seededRandom(seed);
  const member = () => draw(REALISTIC.timing.operationMs, () => random("operation"));
  const withInstance = (members: number) => [member() + REALISTIC.createMs, ...range(members).map(member)];

  const figures = (work: string, run: () => number[]): Figure[] => {
    const runs = range(RUNS).map(run);
    const seen = runs.flatMap(followOperations);
    const fixed = sum(runs.flat().map((ms) => polled(ms / 1000) / TERRAFORM_POLL));
    const polls = sum(seen.map((one) => one.polls)) / fixed;
    return [
      {
        what: `${work}: late by`,
        value: mean(seen.map(({ lateMs }) => lateMs / 1000)),
        unit: "s",
        goal: { under: 2.5 },
      },
      { what: `${work}: polls / a 5 s poll's`, value: polls, unit: "x", goal: { atMost: 1.5 } },
    ];
  };
  return [
    ...figures("the app", () => withInstance(2)),
    ...figures("an instance with 10 members", () => withInstance(10)),
    ...figures("one more user", () => [member()]),
  ];
};
