import type { CloudContext } from "../core/context";
import { type Address, type Kind, type Kinds, type SlessObject, subjectOf } from "./objects";

interface Snapshot {
  visibleAt: number;
  object: SlessObject | undefined;
}

const keyOf = (kind: Kind, address: Address): string => `${kind}/${subjectOf(address)}`;

/** The objects as they are, and as the operator's cache shows them. */
export class Store {
  private readonly objects = new Map<string, SlessObject>();
  /** Oldest first. A name keeps its entry after its object has gone. */
  private readonly snapshots = new Map<string, Snapshot[]>();

  constructor(private readonly ctx: CloudContext) {}

  get<K extends Kind>(kind: K, address: Address): Kinds[K] | undefined {
    return this.objects.get(keyOf(kind, address)) as Kinds[K] | undefined;
  }

  all<K extends Kind>(kind: K): Kinds[K][] {
    return [...this.objects.values()].filter((object): object is Kinds[K] => object.kind === kind);
  }

  /** Whether this very object is still there, and not being deleted. */
  isLive(object: SlessObject): boolean {
    return this.get(object.kind, object) === object && !object.terminating;
  }

  everHeld(kind: Kind, address: Address): boolean {
    return this.snapshots.has(keyOf(kind, address));
  }

  save<T extends SlessObject>(object: T, changes?: Partial<T>): void {
    const key = keyOf(object.kind, object);
    this.objects.set(key, Object.assign(object, changes));
    this.show(key, object, { ...object });
  }

  remove(object: SlessObject): void {
    const key = keyOf(object.kind, object);
    this.objects.delete(key);
    this.show(key, object, undefined);
  }

  cached<K extends Kind>(kind: K, address: Address): Kinds[K] | undefined {
    return this.visible(keyOf(kind, address)) as Kinds[K] | undefined;
  }

  cachedList(kind: Kind, namespace: string): SlessObject[] {
    const prefix = keyOf(kind, { namespace, name: "" });
    const keys = [...this.snapshots.keys()].filter((key) => key.startsWith(prefix));
    return keys.sort().flatMap((key) => this.visible(key) ?? []);
  }

  private show(key: string, address: Address, object: SlessObject | undefined): void {
    const snapshots = this.snapshots.get(key) ?? [];
    snapshots.push({ visibleAt: Date.now() + this.ctx.duration("cacheLagMs", subjectOf(address), key), object });
    this.snapshots.set(key, snapshots);
  }

  private visible(key: string): SlessObject | undefined {
    const snapshots = this.snapshots.get(key) ?? [];
    const newest = snapshots.findLastIndex(({ visibleAt }) => visibleAt <= Date.now());
    if (newest < 0) return undefined;
    snapshots.splice(0, newest);
    const object = snapshots[0]?.object;
    return object?.terminating && !this.ctx.dialect("sless", "showsTerminating") ? undefined : object;
  }
}
