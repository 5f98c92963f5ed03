import { engineSeconds } from "../idle";
import { againstReferences, backToBack, inWaves, type Operation, polled, PRACTICE, Required } from "../model";
import { openStack, range, type Row, seconds, seededCloud, sum } from "../setup";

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
  const work = (verb: string): Record<"instances" | "users" | "databases", Operation[][]> => {
    const each = (noun: string, prefix: string) =>
      INSTANCES.map((name) => range(EACH).map((i) => required.operation(name, `${verb}_${noun}`, prefix + i)));
    const instances = INSTANCES.map((name) => [required.operation(name, verb)]);
    return { instances, users: each("user", "user"), databases: each("database", "db") };
  };
  const chained = (all: ReturnType<typeof work>) =>
    sum(
      Object.values(all)
        .flat(2)
        .map(({ time }) => polled(time)),
    );

  // A user comes before its database, so an instance's last operation is a database's.
  const [made, removed] = [work("create"), work("delete")];
  const ends = made.databases.map((last, i) => backToBack([...made.instances[i], ...made.users[i], ...last], last).end);
  const upTimes = {
    measured: up,
    platform: Math.max(...ends),
    engine: engine.up,
    practice: chained(made) + made.databases.flat().length * PRACTICE.beforeDatabase,
  };
  const destroyTimes = {
    measured: destroy,
    platform: inWaves([removed.databases, removed.users, removed.instances]),
    engine: engine.destroy,
    practice: chained(removed),
  };
  return [
    ...againstReferences("up", upTimes, 1.1),
    ...againstReferences("destroy", destroyTimes, 1.1),
    required.needless(),
  ];
};
