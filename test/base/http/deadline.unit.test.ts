import { expect, test } from "vitest";
import { Deadline } from "../../../src/base/http/deadline";

const never = async () => undefined;

test("within answers undefined only after the whole window", async () => {
  expect(await new Deadline(60_000).within(150, "it", never)).toBeUndefined();
  expect(await new Deadline(0).within(0, "it", never)).toBeUndefined();
  await expect(new Deadline(50, "timeouts.create").within(60_000, "the user", never)).rejects.toMatchObject({
    message: expect.stringMatching(/^gave up waiting for the user .*it can take 1m.* to tell/),
    next: expect.stringContaining("timeouts.create"),
  });
});

test("within still gives what it finds at the deadline", async () => {
  expect(await new Deadline(0).within(60_000, "it", async () => "found")).toBe("found");
});
