import { join } from "node:path";
import { root } from "../../support/project";
import { engineSeconds } from "../idle";
import { againstReferences, polled, PRACTICE, Required } from "../model";
import { openStack, type Row, seconds, seededCloud, sum } from "../setup";

export const APP = join(root, "examples/app");

/** `up` of the five-line app. */
export const app: Row = async ({ seed }) => {
  await using cloud = await seededCloud(seed);
  using stack = await openStack({ dir: APP, stack: "bench", env: cloud.env });
  const measured = await seconds(stack.up);
  const reply = await fetch((await stack.outputs()).url);
  if (!reply.ok) throw new Error(`The app answers ${reply.status}: ${await reply.text()}`);

  const resources = await stack.resources();
  const count = (prefix: string) => resources.filter(({ type }) => type.startsWith(prefix)).length;
  const size = { resources: count("pulumi-nodejs:dynamic"), components: count("sless:index"), like: APP };
  const engine = (await engineSeconds(size)).up;

  const nameOf = (type: string): string => resources.find(({ urn }) => urn.includes(`${type}::`)).outputs.name;
  const [instance, owner] = [nameOf(":Postgres"), nameOf(":PostgresUser")];
  const served = nameOf("HttpFunction$pulumi-nodejs:dynamic/sless:Function");
  const required = new Required(cloud, seed);
  const create = required.operation(instance, "create");
  const user = required.operation(instance, "create_user", owner);
  const database = required.operation(instance, "create_database", nameOf(":PostgresDatabase"));

  // Each step needs the one before. The vault's lag passes during create_database, and the route is up before the pod.
  const steps = [
    create.time,
    user.time,
    database.time,
    required.build(nameOf("Migrations$pulumi-nodejs:dynamic/sless:Function")),
    required.job(nameOf(":Job")),
    required.build(served),
  ];
  const platform = sum(steps) + create.tail + user.tail + required.podStart(served);
  const practice = sum(steps.map(polled)) + PRACTICE.beforeDatabase + PRACTICE.afterReady;
  return [...againstReferences("up", { measured, platform, engine, practice }, 1.15), required.needless()];
};
