import { afterEach, expect, test, vi } from "vitest";
import { backoff, workloadSchedule } from "../../../src/base/http/schedule";
import { follow, followOperations } from "../../support/polling";

afterEach(() => vi.restoreAllMocks());

const spread = (fromMs, toMs) => Array.from({ length: 1000 }, (_, i) => fromMs + ((toMs - fromMs) * i) / 1000);
const mean = (seen, key) => seen.reduce((sum, one) => sum + one[key], 0) / seen.length;
const worst = (seen) => Math.max(...seen.map(({ lateMs }) => lateMs));

test("operations at the local cloud's default speed take one poll each, a quarter of a second in", () => {
  expect(followOperations([100, 100])).toMatchObject([
    { polls: 1, lateMs: 150 },
    { polls: 1, lateMs: 150 },
  ]);
});

test("an operation is seen within 4 s, and one of seconds within 0.7 s on average", () => {
  expect(worst(followOperations(spread(0, 1_800_000)))).toBeLessThanOrEqual(4000);
  expect(mean(followOperations(spread(2000, 5000)), "lateMs")).toBeLessThan(700);
});

test.each([3, 10, 30])("an operation of %i minutes takes at most 1.5 times the polls of a 5 s poll", (minutes) => {
  expect(followOperations([minutes * 60_000])[0].polls).toBeLessThanOrEqual(minutes * 18);
});

test("a build is seen within 1 s, and one of seconds within 0.15 s on average", () => {
  const builds = (fromMs, toMs) =>
    spread(fromMs, toMs).map((ms) => follow({ firstMs: 0, schedule: workloadSchedule }, ms));
  expect(worst(builds(0, 600_000))).toBeLessThanOrEqual(1000);
  expect(mean(builds(2000, 5000), "lateMs")).toBeLessThan(150);
});

test.each([
  [0, 100, 10_000],
  [1, 300, 30_000],
])("with a jitter of %i, retries start at %i ms and level off at %i ms", (jitter, first, last) => {
  vi.spyOn(Math, "random").mockReturnValue(jitter);
  expect([backoff(0), backoff(3_600_000)]).toEqual([first, last]);
});
