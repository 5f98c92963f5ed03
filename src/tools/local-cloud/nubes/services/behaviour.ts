import type { Instance, Params, User } from "../state/model";

export interface Work {
  instance: Instance;
  /** The operation's settings, defaults included. */
  params: Params;
  /** Stop halfway, which leaves a user or a database a ghost. */
  halfway: boolean;
}

/** Makes finished work visible. It is called when the operation ends. */
export type Commit = () => void;

/** Does an operation's real work. What it throws goes to `errorLog`. */
export type Action = (work: Work) => Commit | Promise<Commit>;

/** What one service does, and shows of itself. */
export interface Behaviour {
  actions: Record<string, Action>;
  out(instance: Instance): object;
}

/** An action that has no real work to do. */
const atEnd =
  (change: (instance: Instance, params: Params) => unknown) =>
  ({ instance, params }: Work): Commit =>
  () =>
    change(instance, params);

/** All that a service with nothing real behind it needs. */
export const lifecycle = {
  create: atEnd((instance, params) => Object.assign(instance, { params, status: "running" })),
  modify: atEnd((instance, params) => Object.assign(instance.params, params)),
  suspend: atEnd((instance) => Object.assign(instance, { status: "suspended", suspendedAt: Date.now() })),
  resume: atEnd((instance) => (instance.status = "running")),
  delete: atEnd((instance) => Object.assign(instance, { status: "deleted", users: new Map(), databases: new Map() })),
};

export const nothing: Commit = () => {};

/** Adds a user, or without `user` removes one. */
export function setUser(instance: Instance, name: string, user?: User): void {
  if (user) instance.users.set(name, user);
  else instance.users.delete(name);
  instance.vaultVersion++;
}

export function checkFree(entries: Map<string, unknown>, name: string): void {
  if (entries.has(name)) throw new Error(`Объект '${name}' уже существует`);
}

export function existing<Member extends { ghost: boolean }>(entries: Map<string, Member>, name: string): Member {
  const entry = entries.get(name);
  if (!entry || entry.ghost) throw new Error(`Объект '${name}' не найден`);
  return entry;
}
