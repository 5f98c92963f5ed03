import { expect, test } from "vitest";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { doctor, line } from "./doctor-support";

const external = { accessConfiguration: { masterIpSpace: "public" } };

test.concurrent.for([
  { faults: [], params: {}, status: "holds", fails: false, detail: "answers at its internal host" },
  { faults: ["other-cluster"], params: {}, status: "differs", fails: true, detail: "ENOTFOUND.*access.ipSpace" },
  { faults: ["other-cluster"], params: external, status: "differs", fails: false, detail: "external one answers" },
])("--write tries the way from a function to a database: $detail", async ({ faults, params, detail, ...verdict }) => {
  await using cloud = await startLocalCloud({ faults });
  await cloud.control.nubes.seed({ name: "main", params });
  const variables = { NUBES_ENDPOINT: cloud.env.NUBES_ENDPOINT };
  const report = await doctor(cloud, "SLESS", { write: true, variables });
  expect(line(report, "database")).toMatchObject({ ...verdict, detail: expect.stringMatching(detail) });
});
