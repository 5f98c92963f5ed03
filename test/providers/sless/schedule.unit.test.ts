import { expect, test } from "vitest";
import { schedule } from "../../../providers/sless/trigger/schedule";
import { plainSchedule } from "../../../src/tools/local-cloud/sless/cron";

test.for(["*/15 * * * *", "0/5 0-6/2 ? JAN,jul SUN-wed", "0 3 1-31/2 * 1", "0 3 */2 * *", "0 0 * * sun-sun"])(
  "%s stays as it is",
  (text) => {
    expect(schedule.parse(` ${text.replace(" ", "\t")} `)).toBe(text);
    expect(plainSchedule(text, 5)).toBeDefined();
  },
);

test.for([
  ["0 3 * * 7", "0 3 * * 0"],
  ["0 3 * * FRI-SUN", "0 3 * * 5,6,0"],
  ["0 3 * * 1-7/2,tue", "0 3 * * 1,3,5,0,tue"],
  ["/10 * * * *", "*/10 * * * *"],
])("%s, which Kubernetes and the local cloud refuse, becomes %s", ([text, sent]) => {
  expect([schedule.parse(text), plainSchedule(text!, 5)]).toEqual([sent, undefined]);
  expect(plainSchedule(sent!, 5)).toBeDefined();
});

test.for([
  ["0 22-2 * * *", "runs backwards"],
  ["0 3 * * SAT-MON", "runs backwards"],
  ["*/90 * * * *", "a step from 1 to 60"],
  ["*/0 * * * *", "a step from 1 to 60"],
  ["0 3 0 * *", "not from 1 to 31"],
  ["0 3 L * *", "not from 1 to 31"],
  ["0 3 * * monday", "sun to sat"],
  ["0 3 * * 1#2", "is not *"],
  ["0,,5 3 * * *", "is not *"],
  ["0 0 3 * * *", "five cron fields"],
  ["0 3 */2 * 1", "disagree"],
  ["0 3 1 * */2", "disagree"],
])("%s is refused", ([text, reason]) => {
  expect(schedule.safeParse(text).error?.issues[0]?.message).toContain(reason);
});

test("the local cloud ends a step at Saturday, as Kubernetes does", () => {
  expect(plainSchedule("0 3 ? * 1/2", 5)).toBe("0 3 * * 1,3,5");
});
