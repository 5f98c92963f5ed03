import { engineSeconds } from "../idle";
import { againstLimit, backToBack, type Operation, polled, Required } from "../model";
import { type Figure, openStack, range, type Row, seconds, seededCloud, sum } from "../setup";

const INSTANCES = ["east", "west"];
const EACH = 5;

const program = `
  for (const name of ${JSON.stringify(INSTANCES)}) {
    const { id: instanceId } = new nubes.Postgres(name, { name, onDelete: "delete" });
    for (let i = 0; i < ${EACH}; i++) {
      const user = new nubes.PostgresUser(name + i, { instanceId, name: "user" + i });
      new nubes.PostgresDatabase(name + i, { instanceId, name: "db" + i, owner: user.name, onDelete: "delete" });
    }
  }`;

/** `up` and `destroy` of 10 users and 10 databases on 2 instances. */
export const members: Row = async ({ seed }) => {
  await using cloud = await seededCloud(seed);
  using stack = await openStack({ program, env: cloud.env });
  const up = await seconds(stack.up);
  const destroy = await seconds(stack.destroy);
  const engine = await engineSeconds({ resources: INSTANCES.length * (1 + 2 * EACH) });

  const required = new Required(cloud, seed);
  const figures = (work: "up" | "destroy", measured: number): Figure[] => {
    const verb = work === "up" ? "create" : "delete";
    const instances = INSTANCES.map((name) => {
      const each = (noun: string, prefix: string): Operation[] =>
        range(EACH).map((i) => required.operation(name, `${verb}_${noun}`, prefix + i));
      const [instance, databases] = [required.operation(name, verb), each("database", "db")];
      const all = [instance, ...each("user", "user"), ...databases];
      // A user comes before its database, and goes before its instance.
      const limit = backToBack(all, work === "up" ? databases : [instance]);
      return { limit, terraform: sum(all.map(({ time }) => polled(time))) };
    });
    const slowest = (key: "limit" | "terraform") => Math.max(...instances.map((one) => one[key]));
    return [
      ...againstLimit(work, { measured, platform: slowest("limit"), engine: engine[work] }, 1.1),
      { what: `${work}: model of Terraform, with no engine`, value: slowest("terraform"), unit: "s" },
    ];
  };
  return [...figures("up", up), ...figures("destroy", destroy), required.needless()];
};
