import { randomUUID } from "node:crypto";
import type { CloudContext } from "../../core/context";
import { cloudDirectorServices } from "../catalogue/cloud-director";
import { otherServices } from "../catalogue/others";
import { postgresService } from "../catalogue/postgres";
import { bucketService, s3Service } from "../catalogue/s3";
import type { OperationSpec, Service } from "../catalogue/types";
import { vmService } from "../catalogue/vm";
import type { NubesDialect } from "../../dialects/nubes";
import type { Instance, Operation, Status } from "./model";
import { refuse } from "./wire";

const OFFERED: Record<Status, (operation: string) => boolean> = {
  "not created": (operation) => operation === "create",
  running: (operation) => operation !== "create" && operation !== "resume",
  suspended: (operation) => operation === "resume",
  deleted: () => false,
};

const DELETABLE_AFTER_MS = 14 * 24 * 3600_000;

/** What Nubes holds, and what each account may see of it. */
export class Store {
  readonly instances = new Map<string, Instance>();
  readonly operations = new Map<string, Operation>();

  constructor(readonly ctx: CloudContext) {}

  dialect<Key extends keyof NubesDialect, Result = NubesDialect[Key]>(
    key: Key,
    effect?: (value: NubesDialect[Key]) => Result,
  ): Result {
    return this.ctx.dialect("nubes", key, effect);
  }

  services(
    catalogue = this.ctx.peekDialect("nubes", "catalogue"),
    underscoresAccepted = this.ctx.peekDialect("nubes", "underscoresAccepted"),
  ): Service[] {
    const postgres = postgresService(catalogue, underscoresAccepted);
    return [postgres, s3Service, bucketService, vmService, ...cloudDirectorServices, ...otherServices];
  }

  /** A client is being shown this form, which is where a fault in the catalogue happens. */
  noteShown({ id }: OperationSpec): void {
    const formIn = (services: Service[]): OperationSpec | undefined =>
      services.flatMap(({ operations }) => operations).find((spec) => spec.id === id);
    this.dialect("catalogue", (catalogue) => formIn(this.services(catalogue)));
    this.dialect("underscoresAccepted", (accepted) => formIn(this.services(undefined, accepted)));
  }

  service(id: number): Service {
    return this.services().find((service) => service.id === id) ?? refuse(404, `Service ${id} not found`);
  }

  operationSpec(id: number): OperationSpec {
    const specs = this.services().flatMap((service) => service.operations);
    return specs.find((spec) => spec.id === id) ?? refuse(404, `Service operation ${id} not found`);
  }

  offeredOperations({ serviceId, status, suspendedAt = Infinity }: Instance): OperationSpec[] {
    const { operations, suspendedFirst } = this.service(serviceId);
    const hasWaited = status === "suspended" && Date.now() - suspendedAt >= DELETABLE_AFTER_MS;
    return operations.filter(({ name }) => (suspendedFirst && name === "delete" ? hasWaited : OFFERED[status](name)));
  }

  instancesOf(account: string): Instance[] {
    return [...this.instances.values()].filter((instance) => instance.account === account);
  }

  instance(account: string, uid: string): Instance {
    const instance = this.instances.get(uid.toLowerCase());
    return instance?.account === account ? instance : refuse(404, `Instance ${uid} not found`);
  }

  operation(account: string, uid: string): Operation {
    const operation = this.operations.get(uid.toLowerCase());
    return operation?.instance.account === account ? operation : refuse(404, `Operation ${uid} not found`);
  }

  addInstance(account: string, serviceId: number, name: string, descr: string): Instance {
    if (!this.services().some(({ id }) => id === serviceId)) refuse(400, `Unknown serviceId ${serviceId}`);
    const taken = this.instancesOf(account)
      .filter((other) => other.serviceId === serviceId && other.name.toLowerCase() === name.toLowerCase())
      .some((other) => other.status !== "deleted" || !this.dialect("deletedNamesFree"));
    if (taken) refuse(400, `Instance name '${name}' is not unique`);

    const instance: Instance = {
      uid: randomUUID(),
      account,
      serviceId,
      name,
      descr,
      createdAt: Date.now(),
      status: "not created",
      params: {},
      users: new Map(),
      databases: new Map(),
      operations: [],
      lockedUntil: 0,
      vaultVersion: 0,
    };
    this.instances.set(instance.uid, instance);
    return instance;
  }

  addOperation(instance: Instance, spec: OperationSpec): Operation {
    const operation: Operation = { uid: randomUUID(), instance, spec, values: [], createdAt: Date.now() };
    instance.operations.push(operation);
    this.operations.set(operation.uid, operation);
    return operation;
  }

  forget(instance: Instance): void {
    this.instances.delete(instance.uid);
    for (const { uid } of instance.operations) this.operations.delete(uid);
  }
}
