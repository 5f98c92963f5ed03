// What the program declares, and the seeded changes to it.
import type { Dice } from "./dice";

/** The key is the logical name. Without `name`, the platform's is generated from it. */
interface Part {
  key: string;
  name?: string;
  declared: boolean;
}

export interface User extends Part {
  role: "app_user" | "ddl_user";
}

export interface Database extends Part {
  owner?: string;
  onDelete: "retain" | "delete";
}

export interface Workload extends Part {
  code: number;
  setting: number;
  /** A function with one is called on it, and one without has a URL. */
  schedule?: string;
}

export interface Stack {
  instance: Part & { memoryMb: number; onDelete: "suspend" | "delete" };
  users: User[];
  /** The first is always there. It is migrated, and the functions link to it. */
  databases: Database[];
  migrations: number;
  /** If it is declared, the functions link to it in place of the first database's owner. */
  login: Part & { version: number };
  functions: Workload[];
  service: Workload;
  job: Part & { run: number };
}

export function firstStack(dice: Dice): Stack {
  const named = (key: string) => (dice.chance(0.5) ? `my${key}` : undefined);
  const part = (key: string, declared = true) => ({ key, name: named(key), declared });
  const workload = (key: string, declared = true) => ({ ...part(key, declared), code: 1, setting: 1 });
  const keeps = dice.chance(0.5);
  const database = (key: string, declared: boolean, kept: boolean): Database => ({
    ...part(key, declared),
    owner: named(`${key}owner`),
    onDelete: kept ? "retain" : "delete",
  });
  return {
    instance: { ...part("pg"), memoryMb: 512, onDelete: keeps ? "suspend" : "delete" },
    users: ["ann", "bob"].map((key, index) => ({ ...part(key, index === 0), role: "ddl_user" })),
    databases: [database("shop", true, keeps), database("logs", dice.chance(0.3), keeps && dice.chance(0.5))],
    migrations: 2,
    login: { key: "app", declared: dice.chance(0.6), version: 1 },
    functions: [workload("api"), { ...workload("tick", dice.chance(0.7)), schedule: scheduleOf(1) }],
    service: workload("web"),
    job: { ...part("task"), run: 1 },
  };
}

/** Once a year, so that no run meets it. */
const scheduleOf = (minute: number) => `${minute} 3 29 2 *`;

/** Changes the stack, and returns what it did and how many writes that takes at least. */
type Change = (stack: Stack, dice: Dice) => [what: string, writes: number] | undefined;

const toggle = (part: Part, writes: number): [string, number] => {
  part.declared = !part.declared;
  return [`${part.declared ? "add" : "remove"} ${part.key}`, writes];
};

const workloadChange =
  (change: (workload: Workload, isService: boolean) => [string, number]): Change =>
  (stack, dice) => {
    const workload = dice.pick([...stack.functions, stack.service]);
    return workload.declared ? change(workload, workload === stack.service) : undefined;
  };

const migrate: Change = (stack) => [`migration ${++stack.migrations}`, 3];
const rotate: Change = ({ login }) => (login.declared ? [`rotate to ${++login.version}`, 6] : undefined);

const CHANGES: Change[] = [
  ...[migrate, migrate, rotate, rotate],
  ({ login }) => toggle(login, 4),
  ({ instance }) => [`resize pg to ${(instance.memoryMb += 128)}`, 2],
  ({ users }, dice) => toggle(dice.pick(users), 2),
  ({ users }, dice) => {
    const user = dice.pick(users);
    if (!user.declared) return undefined;
    user.role = user.role === "ddl_user" ? "app_user" : "ddl_user";
    return [`replace ${user.key}`, 4];
  },
  ({ databases: [, logs] }) => toggle(logs, logs.onDelete === "delete" ? 4 : 0),
  ({ job }) => (job.declared ? [`run ${++job.run} of task`, 2] : undefined),
  ({ job }) => (job.run++, toggle(job, 1)),
  ({ functions }, dice) => toggle(dice.pick(functions), 2),
  ({ service }) => toggle(service, 1),
  workloadChange((workload) => [`code ${++workload.code} of ${workload.key}`, 1]),
  workloadChange((workload) => [`setting ${++workload.setting} of ${workload.key}`, 1]),
  workloadChange((workload, isService) => {
    workload.name = `my${workload.key}${++workload.code}`;
    return [`rename ${workload.key}`, isService ? 3 : 5];
  }),
  ({ functions: [, tick] }) => {
    if (!tick.declared) return undefined;
    tick.schedule = scheduleOf(parseInt(tick.schedule!) + 1);
    return ["reschedule tick", 2];
  },
];

/** Makes a few changes, no two to the same part, since one could undo another. */
export function changeStack(before: Stack, dice: Dice) {
  let stack = before;
  const changes: string[] = [];
  let writes = 0;
  const partsOf = ({ users, databases, functions, ...others }: Stack) =>
    [...users, ...databases, ...functions, ...Object.values(others)].map((part) => JSON.stringify(part));
  const touched = (from: Stack, to: Stack) => partsOf(from).map((part, index) => part !== partsOf(to)[index]);

  for (const wanted = dice.between(2, 4); changes.length < wanted;) {
    const next = structuredClone(stack);
    const done = dice.pick(CHANGES)(next, dice);
    const earlier = touched(before, stack);
    if (!done || touched(stack, next).some((again, index) => again && earlier[index])) continue;
    stack = next;
    changes.push(done[0]);
    writes += done[1];
  }
  return { stack, changes, writes };
}

export const declared = <P extends Part>(...parts: P[]): P[] => parts.filter((part) => part.declared);

/** About how many writes it takes to create the whole stack, or to destroy it. */
export function writesFor(stack: Stack, command: "up" | "destroy"): number {
  const databases = declared(...stack.databases).filter(({ onDelete }) => command === "up" || onDelete === "delete");
  const operations = 1 + declared(...stack.users).length + 2 * databases.length;
  const workloads = 2 + declared<Part>(...stack.functions, stack.service, stack.login).length;
  const attached = 1 + declared<Part>(...stack.functions, stack.job).length;
  return 2 * operations + workloads * (command === "up" ? 2 : 1) + attached;
}
