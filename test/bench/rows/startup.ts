import { startLocalCloud } from "../../../src/tools/local-cloud";
import { RawNubes } from "../../support/raw-nubes";
import type { Row } from "../setup";

/** `startLocalCloud` to a first query, by way of the API's three operations at the default timing. */
export const startup: Row = async ({ seed }) => {
  const start = performance.now();
  await using cloud = await startLocalCloud({ seed });
  const nubes = new RawNubes(cloud.env);
  const uid = await nubes.createPostgres("first");
  await nubes.createUser(uid, "owner");
  await nubes.createDatabase(uid, "notes", "owner");
  await nubes.query(uid, { user: "owner", database: "notes" }, "SELECT 1");
  return [{ what: "to a first query", value: (performance.now() - start) / 1000, unit: "s", goal: { under: 3 } }];
};
