import * as pulumi from "@pulumi/pulumi";
import { expect } from "vitest";
import { UNKNOWN } from "../../../providers/core/unknown";
import { hashFiles } from "../../../src/artifact/files/archive";
import { test } from "../../support/direct";

const FN = "sless.Function api";
const host = pulumi.output("db.example.com");

test.concurrent.for([`host=${host}`, JSON.stringify({ host }), encodeURIComponent(`${host}`)])(
  "an Output that was turned into text is refused in preview: %#",
  async (A, { world: { stack, code } }) => {
    const args = { sourceDir: code(), env: { A, B: UNKNOWN } };
    await expect(stack.preview(FN, args)).rejects.toThrow(/^env\.A: .*pulumi\.interpolate/);
    const job = { function: "api", event: { rows: [A], later: UNKNOWN } };
    await expect(stack.preview("sless.Job run", job)).rejects.toThrow(/^event: .*pulumi\.interpolate/);
  },
);

test.concurrent("what is refused in a new function is refused in one that an earlier release deployed", async ({
  world,
}) => {
  const { stack, code } = world;
  const files = { "handler.py": "", Pipfile: "" };
  const flawed = { sourceDir: code(files), env: { A: `${host}` } };
  await expect(stack.preview(FN, flawed)).rejects.toThrow(/pipenv requirements/);

  await stack.up(FN, { sourceDir: code({ "handler.py": "" }) });
  const released = {
    codeHash: hashFiles(
      "sless-source-1",
      Object.keys(files).map((path) => ({ path, bytes: Buffer.from("") })),
    ),
    env: flawed.env,
  };
  const { inputs, outs } = stack.state.get(FN)!;
  for (const props of [inputs, outs]) Object.assign(props, released);
  await expect(stack.preview(FN, flawed)).rejects.toThrow(/pipenv requirements[^]*pulumi\.interpolate/);
});
