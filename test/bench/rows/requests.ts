import { type RequestRecord, startLocalCloud } from "../../../src/tools/local-cloud";
import { openStack, type Row } from "../setup";

const isPoll = ({ method, path }: RequestRecord) =>
  method === "GET" && /\/instanceOperations\/[\da-f-]{36}$/i.test(path);

const withUsers = (...names: string[]) => `
  const { id: instanceId } = new nubes.Postgres("main");
  for (const name of ${JSON.stringify(names)}) new nubes.PostgresUser(name, { instanceId });`;

/** Requests to Nubes for one more user: a preview and an `up`, each of which starts with no catalogue. */
export const user: Row = async ({ seed }) => {
  await using cloud = await startLocalCloud({ seed });
  using stack = await openStack({ program: withUsers("first"), env: cloud.env });
  await stack.up();
  stack.setProgram(withUsers("first", "second"));
  const count = async (command: () => Promise<unknown>) => {
    const before = cloud.requests.length;
    await command();
    return cloud.requests.slice(before).filter((request) => !isPoll(request)).length;
  };
  const [ofPreview, ofUp] = [await count(stack.preview), await count(stack.up)];
  return [
    { what: "requests, polls aside", value: ofPreview + ofUp, unit: "", goal: { atMost: 10 } },
    { what: "those of up", value: ofUp, unit: "" },
  ];
};
