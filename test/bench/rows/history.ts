import { startLocalCloud } from "../../../src/tools/local-cloud";
import { appStack, migrations } from "../app";
import { median, type Row, seconds } from "../setup";

/** An `up` that adds one migration to 500, against one that adds it to 5. The profiles' times would hide the difference. */
export const history: Row = async ({ seed }) => {
  await using few = await deployed(5, seed);
  await using many = await deployed(500, seed);
  const [short, long]: number[][] = [[], []];
  while (short.length < 5) {
    short.push(await few.addOne());
    long.push(await many.addOne());
  }
  return [
    { what: "up, after 500 / after 5", value: median(long) / median(short), unit: "x", goal: { atMost: 1.05 } },
    { what: "after 5", value: median(short), unit: "s" },
    { what: "after 500", value: median(long), unit: "s" },
  ];
};

async function deployed(count: number, seed: number) {
  const cloud = await startLocalCloud({ seed });
  const stack = await appStack(cloud.env);
  const deploy = () => {
    stack.write(migrations(count++));
    return seconds(stack.up);
  };
  const close = () => cloud.stop().then(stack.remove);
  await deploy().catch((error) => close().then(() => Promise.reject(error)));
  return { addOne: deploy, [Symbol.asyncDispose]: close };
}
