import { z } from "zod";
import { NotYet } from "../../base/http/deadline";
import { bodyOf } from "../../base/http/retry";
import { backoff } from "../../base/http/schedule";
import { isHtml, isSuccess, isUncertain, type Reply } from "../../base/http/send";
import { Problem } from "../../base/problem";
import { SERVICES, TEXTS, WAITS } from "./assumptions";
import { type CallOptions, isFromNubes, quote, Transport, whenRefusedUnseen, whenSafeToRepeat } from "./transport";
import * as wire from "./wire";

const PAGE_SIZE = 100;
const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;
const POLLED_FIELDS = "submitResult,dtSubmit,dtStart,dtFinish,isSuccessful,errorLog,isPending,isInProgress,stages";

/** For a read that has a fallback, which a 500 should reach at once. */
const unlessServerError: CallOptions["patience"] = (reply) => (reply.status === 500 ? 0 : whenSafeToRepeat(reply));

/** A gateway may keep the catalogue from us (N4). A server's error is no such answer: it must not turn the checks off. */
const isHidden = (reply: Reply): boolean => reply.status >= 400 && reply.status < 500;

/** The services that we know always have parameters, and a PostgreSQL that runs has outputs. */
function showsState({ hasState, serviceId, status, params, out }: wire.Instance): boolean {
  const isEmpty = (values: wire.Json): boolean => Object.keys(values).length === 0;
  if (Object.values(SERVICES).includes(serviceId) && isEmpty(params)) return false;
  return hasState && !(serviceId === SERVICES.postgres && status === "running" && isEmpty(out));
}

/** The endpoints of Nubes, one call each. */
export class NubesApi extends Transport {
  /**
   * Undefined if it is gone, whether wholly or as a tombstone. Unless it is a shell, it comes with its state: a modify
   * resets whatever it is not sent, and a delete asks whether there are databases, so a state that Nubes failed to
   * report must never pass for an empty one.
   */
  getInstance(uid: string): Promise<wire.Instance | undefined> {
    // A wrong or retired base URL answers 404 as well, even in Nubes's own words. So the list must agree.
    const isUnlisted = async (): Promise<boolean> =>
      !(await this.listInstances("")).some((row) => wire.sameName(row.uid, uid) && !row.isDeleted);
    return this.deadline.until(`the state of instance ${uid}`, async (waitedMs) => {
      const reply = await this.getUnlessAbsent(
        "reading the instance",
        `/instances/${encodeURIComponent(uid)}`,
        isUnlisted,
      );
      const instance = reply && this.read("reading the instance", reply, "instance", wire.instance);
      if (!instance || instance.isDeleted) return undefined;
      if (instance.isShell || showsState(instance)) return instance;

      const why = `Nubes reports "${instance.name}" as ${instance.status}, but without its state`;
      const next =
        "Nothing can be changed safely without it. Run again; if it lasts, run `reconcile` in the Nubes console.";
      if (instance.isBusy || waitedMs < WAITS.unclearMs) return new NotYet(why, { next });
      throw new Problem(`${why}.`, { next });
    });
  }

  /** Rows hold no state, and include deleted instances. `search` matches a part of the name. */
  async listInstances(search: string, serviceId?: number): Promise<wire.Instance[]> {
    const filter = {
      ...(search && { search }),
      pageSize: String(PAGE_SIZE),
      ...(serviceId && { serviceId: String(serviceId) }),
    };
    const rows = new Map<string, wire.Instance>();
    for (let page = 1; ; page++) {
      const known = rows.size;
      const { results, total } = await this.listPage({ ...filter, page: String(page) });
      for (const row of results) rows.set(row.uid, row);
      if (rows.size === known || rows.size >= (total ?? Infinity)) break;
    }
    return [...rows.values()].filter((row) => serviceId === undefined || row.serviceId === serviceId);
  }

  /** Not repeated when the outcome is unknown: the caller must first search for the name. */
  postInstance(serviceId: number, displayName: string, descr: string): Promise<Reply> {
    return this.call("/instances", { body: { serviceId, displayName, descr } });
  }

  /** Undefined if the vault has no such field. */
  async getSecret(uid: string, field: string): Promise<unknown> {
    const isAbsent = async (reply: Reply): Promise<boolean> =>
      isFromNubes(reply) || !(await this.getInstance(uid))?.vaultFields.includes(field);
    const reply = await this.getUnlessAbsent(
      "reading the vault",
      `/instances/${uid}/vault/${encodeURIComponent(field)}`,
      isAbsent,
    );
    if (!reply) return undefined;
    // A body that is not an error must never be quoted.
    if (!isSuccess(reply) || isHtml(reply)) throw this.refusal("reading the vault", reply);
    return reply.json ?? reply.text;
  }

  /** A service's operations by name. Undefined where the gateway does not show the catalogue. */
  async getOperationIds(serviceId: number): Promise<Record<string, number> | undefined> {
    const reply = await this.call(`/services/${serviceId}`);
    if (isHidden(reply)) return undefined;
    return this.read("reading the catalogue", reply, "svc", z.object({ operations: wire.operationIds })).operations;
  }

  async getParams(svcOperationId: number): Promise<wire.Param[] | undefined> {
    const reply = await this.call(`/instanceOperations/default/${svcOperationId}`);
    if (isHidden(reply)) return undefined;
    return this.read("reading the catalogue", reply, "svcOperation", z.object({ cfsParams: wire.params })).cfsParams;
  }

  /** A draft runs nothing, so one whose reply was lost costs only a stray record. */
  async postDraft(instanceUid: string, operation: string, svcOperationId?: number): Promise<string> {
    const body = { instanceUid, operation, svcOperationId };
    const reply = await this.call("/instanceOperations", { body, patience: whenSafeToRepeat });
    // With 400 or 409, a Location is that of a draft that is already there.
    const reusable = [400, 409].includes(reply.status) && reply.headers.location;
    if (!isSuccess(reply) && !reusable) throw this.refusal(`drafting ${operation}`, reply);
    return createdId(reply);
  }

  async postParam(operationUid: string, param: wire.Param, paramValue: string): Promise<void> {
    const body = { instanceOperationUid: operationUid, svcOperationCfsParamId: param.id, paramValue };
    const attempt = async (waitedMs: number): Promise<true | NotYet> => {
      const reply = await this.call("/instanceOperationCfsParams", { body });
      if (isSuccess(reply)) return true;
      if (waitedMs >= whenSafeToRepeat(reply)) throw this.refusal(`setting ${param.code}`, reply);
      // Posting it twice may leave two rows.
      if (isUncertain(reply) && (await this.postedParamIds(operationUid)).includes(param.id)) return true;
      return new NotYet("Nubes is not answering", { said: quote(reply) });
    };
    await this.deadline.until(`Nubes to accept ${param.code}`, attempt, backoff);
  }

  /** Has Nubes check a draft's values as a whole. The step is optional, so a gateway without the route stops nothing. */
  async validateDraft(operationUid: string, operation: string): Promise<void> {
    const reply = await this.call(`/instanceOperations/${operationUid}/validate-cfs`);
    if (isSuccess(reply) || reply.status === 404 || reply.status === 405) return;
    throw this.refusal(`validating the values of ${operation}`, reply);
  }

  /** Never safe to repeat without reading the operation. */
  postRun(operationUid: string): Promise<Reply> {
    const patience: CallOptions["patience"] = (reply) =>
      isUncertain(reply) || (reply.status === 408 && !TEXTS.signInTimeout.test(reply.text))
        ? 0
        : whenRefusedUnseen(reply);
    return this.call(`/instanceOperations/${operationUid}/run`, { body: {}, patience });
  }

  /**
   * Undefined if Nubes does not have it, as may happen once its instance is deleted. An operation taken for lost is
   * drafted and run again, so a 404 that may be a gateway's counts only if the instance has gone too.
   */
  async getOperation(uid: string, instanceUid?: string): Promise<wire.Operation | undefined> {
    // An operation under way is never given up for a read that fails.
    const patience: CallOptions["patience"] = (reply) =>
      reply.status === 500 && whenSafeToRepeat(reply) === WAITS.serverErrorMs ? Infinity : whenSafeToRepeat(reply);
    const isAbsent = async (reply: Reply): Promise<boolean> =>
      isFromNubes(reply) || (instanceUid !== undefined && !(await this.getInstance(instanceUid)));
    const action = `reading operation ${uid}`;
    const reply = await this.getUnlessAbsent(action, `/instanceOperations/${uid}`, isAbsent, {
      query: { fields: POLLED_FIELDS },
      patience,
    });
    return reply && { uid, ...this.read(action, reply, "instanceOperation", wire.operation) };
  }

  /** A draft's own form. On some instances that read gives 500, and the catalogue's form serves instead. */
  async getDraftParams(uid: string): Promise<wire.Param[]> {
    const read = (fields: string): Promise<Reply> =>
      this.call(`/instanceOperations/${uid}`, { query: { fields }, patience: unlessServerError });
    const operationIn = (reply: Reply): Omit<wire.Operation, "uid"> =>
      this.read(`reading operation ${uid}`, reply, "instanceOperation", wire.operation);

    const reply = await read("cfsParams");
    const id = reply.status === 500 ? operationIn(await read("svcOperationId")).svcOperationId : undefined;
    return (id === undefined ? undefined : await this.getParams(id)) ?? operationIn(reply).params ?? [];
  }

  /** Undefined for a 404 that `isAbsent` confirms. Any other is a gateway's, which gets a moment to find its way. */
  private getUnlessAbsent(
    action: string,
    path: string,
    isAbsent: (notFound: Reply) => Promise<boolean>,
    options?: CallOptions,
  ): Promise<Reply | undefined> {
    return this.deadline.until("Nubes to answer", async (waitedMs) => {
      const reply = await this.call(path, options);
      if (reply.status !== 404 || isHtml(reply)) return reply;
      if (await isAbsent(reply)) return undefined;
      const why = `${action} gives a 404 that Nubes does not confirm`;
      const details = {
        said: `It sent: ${bodyOf(reply)}`,
        next: "A gateway in front of Nubes may have lost its route. Run again; if it lasts, check nubes:endpoint.",
      };
      if (waitedMs < WAITS.unclearMs) return new NotYet(why, details);
      throw new Problem(`${why}.`, details);
    });
  }

  private async listPage(query: Record<string, string>): Promise<{ results: wire.Instance[]; total?: number | null }> {
    const reply = await this.call("/instances", { query });
    if (reply.status === 404 && !isHtml(reply)) {
      throw this.refusal("listing instances", reply).advise(
        `Check nubes:endpoint: ${this.endpoint} is not the API, or its gateway has lost the route.`,
      );
    }
    if (!isSuccess(reply) || !wire.isJson(reply.json)) throw this.refusal("listing instances", reply);
    return wire.decode(z.object({ results: z.array(wire.instance), total: z.number().nullish() }), reply.json);
  }

  private async postedParamIds(instanceOperationUid: string): Promise<number[]> {
    const reply = await this.call("/instanceOperationCfsParams", { query: { instanceOperationUid } });
    const rows = z.array(z.object({ svcOperationCfsParamId: z.coerce.number(), paramValue: z.unknown().optional() }));
    const posted = this.read("reading the draft's values", reply, "results", rows);
    return posted.filter((row) => row.paramValue != null).map((row) => row.svcOperationCfsParamId);
  }

  private read<T>(action: string, reply: Reply, envelope: string, schema: z.ZodType<T>): T {
    if (!isSuccess(reply) || !wire.isJson(reply.json)) throw this.refusal(action, reply);
    return wire.decode(schema, reply.json[envelope]);
  }
}

export function createdId(reply: Reply): string {
  const body = wire.isJson(reply.json) ? (reply.json.instanceOperationUid ?? reply.json.instanceUid) : reply.json;
  const id = UUID.exec(reply.headers.location ?? "") ?? UUID.exec(String(body));
  if (!id) throw new Problem("Nubes did not say what it had created.", { said: quote(reply), next: "Run again." });
  return id[0].toLowerCase();
}
