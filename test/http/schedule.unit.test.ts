import { afterEach, expect, test, vi } from "vitest";
import { backoff, FIRST_POLL_MS, operationSchedule, quickSchedule } from "../../src/http/schedule";

afterEach(() => vi.restoreAllMocks());

/** Follows work of this length, with replies that take no time: the case with the most polls. */
function follow(schedule, firstMs, durationMs) {
  let [polls, waitedMs] = [1, 0];
  for (; firstMs + waitedMs < durationMs; polls++) waitedMs += schedule(waitedMs);
  return { polls, lateMs: firstMs + waitedMs - durationMs };
}

const operation = (durationMs) => follow(operationSchedule, FIRST_POLL_MS, durationMs);
const quick = (durationMs) => follow(quickSchedule, 0, durationMs);

function lateness(wait, fromMs, toMs) {
  const all = Array.from({ length: 1000 }, (_, i) => wait(fromMs + ((toMs - fromMs) * i) / 1000).lateMs);
  return { mean: all.reduce((sum, ms) => sum + ms) / all.length, worst: Math.max(...all) };
}

test.each([3, 5, 10, 30])("an operation of %i minutes takes no more polls than one every 5 s", (minutes) => {
  expect(operation(minutes * 60_000).polls).toBeLessThanOrEqual(minutes * 12);
});

test("an operation at the local cloud's default speed takes one poll", () => {
  expect(operation(100).polls).toBe(1);
});

test("an operation of a few seconds is seen under half a second late on average", () => {
  expect(lateness(operation, 2000, 5000).mean).toBeLessThan(500);
});

test("an operation of about a minute is seen at most 1.5 s later on average than by a 5 s poll", () => {
  expect(lateness(operation, 40_000, 80_000).mean).toBeLessThanOrEqual(2500 + 1500 + 10);
});

test("no operation is seen more than 8 s late, and no build more than 3 s", () => {
  expect(lateness(operation, 0, 1_800_000).worst).toBeLessThanOrEqual(8000);
  expect(lateness(quick, 0, 600_000).worst).toBeLessThanOrEqual(3000);
});

test("a build of a few seconds is seen within a tenth of its time on average, and one of a minute takes under 50 polls", () => {
  expect(lateness(quick, 2000, 5000).mean).toBeLessThan(350);
  expect(quick(60_000).polls).toBeLessThan(50);
});

test.each([
  [0, 100, 10_000],
  [1, 300, 30_000],
])("with a jitter of %i, retries start at %i ms and level off at %i ms", (jitter, first, last) => {
  vi.spyOn(Math, "random").mockReturnValue(jitter);
  expect([backoff(0), backoff(3_600_000)]).toEqual([first, last]);
});
