import { expect, test } from "vitest";
import { playCopies } from "./copies";

test("a copy outlasts spoilt calls, and one that is cut arrives whole or leaves nothing", async () => {
  const rounds = await playCopies(1, 4);
  expect(rounds[0]).toMatchObject({ cut: "nothing", succeeded: true });
  expect(rounds[0].spoilt).toBeGreaterThan(10);
  expect(rounds.at(-1)).toMatchObject({ cut: "the tunnel's connections", succeeded: false });
});
