import { Client } from "pg";
import { expect } from "vitest";
import { saved, startProject } from "./engine";

/** A program whose `url` output leads to the `Database` that `declaration` makes. */
export const withUrl = (declaration: string, before = "") => `${before}\nexports.url = (${declaration}).url;`;

export async function query(url: string, sql: string) {
  const client = new Client({ connectionString: url });
  await client.connect();
  try {
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

/** A stack named `dev` after its first `up`, with a row in its database. */
export async function deployed(program: string, { config = {} } = {}) {
  const world = await startProject({ program, stack: "dev" });
  const { project } = world;
  for (const [key, value] of Object.entries<string>(config)) await project.run("config", "set", key, value);
  await project.up();
  const { url } = await project.outputs();
  await query(url, "CREATE TABLE orders AS SELECT 42 AS total");
  const [{ uid }] = world.instances();
  return {
    ...world,
    uid,
    urnOf: (resource: string) => saved(project, resource).urn,
    /** The row is still at the first URL, or at the one that a stack gives now. */
    async expectRow(stack?: string) {
      const now = stack && (await project.run("stack", "output", "url", "--show-secrets", "--stack", stack)).trim();
      expect(await query(now ?? url, "SELECT total FROM orders")).toEqual([{ total: 42 }]);
    },
  };
}
