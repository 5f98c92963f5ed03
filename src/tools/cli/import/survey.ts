// Decides what to adopt. Whatever an adoption would write to, or fail on, is left out with the reason.
import type { NubesApi } from "../../../clients/nubes/api";
import { SERVICES } from "../../../clients/nubes/assumptions";
import { isAccountStorage } from "../../../clients/nubes/storage";
import { type Instance, sameName } from "../../../clients/nubes/wire";
import { explain } from "../../../base/redact";
import { addMembers, type Found } from "./members";
import type { Notes } from "./notes";
import type { TerraformObject } from "./terraform";

export class Survey {
  constructor(
    private readonly api: () => NubesApi,
    /** The account's instances, but for deleted ones. */
    private readonly rows: Instance[],
    /** The ids in the state of the stack that was given. An instance that it adopted has no marker to show for it. */
    private readonly idsInStack: Set<string>,
    private readonly notes: Notes,
  ) {}

  /** What the state names, or without one, all that the account has. */
  async take(state?: TerraformObject[]): Promise<Found[]> {
    const objects = state?.flatMap((object) => (object.kind === "other" ? [] : [object]));
    const found: Found[] = [];
    for (const uid of new Set((objects ?? this.rows).map((one) => one.uid))) {
      const own = objects?.filter((object) => object.uid === uid);
      const isAdopted = own?.some(({ kind }) => kind === "instance") ?? true;
      const label =
        own?.map(({ address }) => address).join(", ") ?? `"${this.rows.find((row) => row.uid === uid)!.name}"`;
      try {
        const instance = await this.api().getInstance(uid);
        const obstacle = instance
          ? this.obstacleTo(instance, isAdopted)
          : `instance ${uid} is gone, or is another account's`;
        if (!instance || obstacle) {
          this.notes.leaveOut(label, obstacle!);
          continue;
        }
        const members = own?.filter((object) => object.kind !== "instance");
        const one: Found = { instance, isAdopted, users: [], databases: [] };
        if (instance.serviceId === SERVICES.postgres)
          await addMembers(this.api(), one, members, this.idsInStack, this.notes);
        found.push(one);
        this.notes.adopted.push(...(own ?? []).flatMap(({ kind, address }) => (kind === "instance" ? [address] : [])));
      } catch (error) {
        this.notes.isIncomplete = true;
        this.notes.leaveOut(label, `it could not be read: ${explain(error)}`);
      }
    }
    for (const object of state ?? []) if (object.kind === "other") this.notes.leaveOut(object.address, object.reason);
    return found;
  }

  private obstacleTo(instance: Instance, isAdopted: boolean): string | undefined {
    const { uid, name, serviceId, description, status, isShell } = instance;
    if (isAccountStorage(instance)) return "it holds the backups of all the account's stacks, and belongs to none";
    if (description?.includes("pulumi-sless:") || this.idsInStack.has(uid))
      return "a Pulumi stack already owns the instance";
    if (isShell) return "the instance was never created, and adopting it would run its create";
    if (status === "suspended") return "the instance is suspended, and adopting it would resume it";
    if (status !== "running") return `the instance's status is "${status}"; import it once it is running`;
    const namesakes = this.rows.filter((row) => row.serviceId === serviceId && sameName(row.name, name.trim()));
    const isFoundByName = namesakes.length === 1 && namesakes[0]!.uid === uid;
    if (isAdopted && !isFoundByName)
      return `adoption goes by name, and "${name}" does not single out the instance ${uid}`;
    return undefined;
  }
}
