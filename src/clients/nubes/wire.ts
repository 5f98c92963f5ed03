import { decodeHTMLStrict } from "entities";
import { z } from "zod";
import { parseJson } from "../../base/http/send";
import { Problem } from "../../base/problem";

export type Json = Record<string, unknown>;

export interface Instance {
  uid: string;
  name: string;
  serviceId: number;
  description?: string;
  /** In lower case. One that we do not know never means "gone". */
  status: string;
  /** No create has succeeded on it. */
  isShell: boolean;
  isDeleted: boolean;
  isBusy: boolean;
  lastOperationUid?: string;
  /** The ids of the operations on offer now, by name. */
  operations: Record<string, number>;
  /** False for a row of a list, a shell, and a read that came without a state. The next three are then empty. */
  hasState: boolean;
  params: Json;
  out: Json;
  vaultFields: string[];
}

export interface Operation {
  uid: string;
  phase: "draft" | "under way" | "succeeded" | "failed" | "not submitted";
  errorLog?: string;
  stage?: string;
  svcOperationId?: number;
  params?: Param[];
}

/** What the catalogue says of a value. */
export interface Field {
  code: string;
  type: string;
  required: boolean;
  default?: string;
  values?: string[];
  pattern?: string;
}

export interface Param extends Field {
  id: number;
  isReference: boolean;
  /** Only a group, or a list of groups, has them. */
  members?: Field[];
}

export function isJson(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Nubes may send a structure as JSON text, and does so for some and not for others. */
export function structured(value: unknown): unknown {
  return typeof value === "string" && /^\s*[[{]/.test(value) ? (parseJson(value) ?? value) : value;
}

/** Reads a property whose name may be in another case. */
export function lookUp<T>(record: Record<string, T>, name: string): T | undefined {
  if (Object.hasOwn(record, name)) return record[name];
  return Object.entries(record).find(([key]) => sameName(key, name))?.[1];
}

export function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

// Null, absent, "" and "null" all mean unset.
const raw = z
  .unknown()
  .optional()
  .transform((value) => (typeof value === "object" && value ? JSON.stringify(value) : String(value ?? "")))
  .transform((value) => (value === "" || value === "null" ? undefined : value));
const text = raw.transform((value) => value && decodeHTMLStrict(value));
const flag = raw.transform((value) => (value === undefined ? undefined : /^(true|1)$/i.test(value)));
const uid = z.string().toLowerCase();
const id = z.coerce.number();
const record = z.preprocess(structured, z.record(z.string(), z.unknown()));
const list = <T>(item: z.ZodType<T>): z.ZodType<T[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

export const operationIds: z.ZodType<Record<string, number>> = list(
  z.object({ svcOperationId: id, operation: z.string() }),
).transform((offers) => Object.fromEntries(offers.map((offer) => [offer.operation, offer.svcOperationId])));

export const instance: z.ZodType<Instance> = z
  .object({
    instanceUid: uid,
    displayName: z.string(),
    serviceId: id,
    descr: raw,
    explainedStatus: text,
    isCreated: flag,
    isDeleted: flag,
    operationIsPending: flag,
    operationIsInProgress: flag,
    lastOperationUid: raw,
    availableOperations: operationIds,
    state: z
      .object({
        params: record,
        out: record.catch({}),
        vault: z.object({ fields: z.array(z.string()) }).catch({ fields: [] }),
      })
      .optional()
      .catch(undefined),
  })
  .transform((wire) => {
    const status = wire.explainedStatus?.toLowerCase() ?? "unknown";
    return {
      uid: wire.instanceUid,
      name: wire.displayName,
      serviceId: wire.serviceId,
      description: wire.descr,
      status,
      isShell: status === "not created" || wire.isCreated === false,
      isDeleted: wire.isDeleted ?? status === "deleted",
      isBusy: Boolean(wire.operationIsPending || wire.operationIsInProgress),
      lastOperationUid: wire.lastOperationUid?.toLowerCase(),
      operations: wire.availableOperations,
      hasState: wire.state !== undefined,
      params: wire.state?.params ?? {},
      out: wire.state?.out ?? {},
      vaultFields: wire.state?.vault.fields ?? [],
    };
  });

// The wire names of the value list and the pattern are guesses. Without them, only the server checks a value.
const fieldShape = {
  dataType: text,
  isRequired: flag,
  defaultValue: text,
  regex: text,
  valueList: z
    .union([z.array(text), z.string().transform((values) => values.split(",").map((value) => value.trim()))])
    .catch([]),
};

function toField(code: string, wire: z.infer<z.ZodObject<typeof fieldShape>>): Field {
  // A list that depends on another value holds only a placeholder, `{}`.
  const values = wire.valueList.flatMap((value) => (value && typeof structured(value) === "string" ? value : []));
  return {
    code,
    type: wire.dataType ?? "string",
    required: wire.isRequired ?? false,
    default: wire.defaultValue,
    values: values.length > 0 ? values : undefined,
    pattern: wire.regex,
  };
}

export const params: z.ZodType<Param[]> = list(
  z
    .object({
      ...fieldShape,
      svcOperationCfsParamId: id,
      svcOperationCfsParam: z.string(),
      refSvcId: raw,
      dataDescriptor: z.preprocess(structured, z.record(z.string(), z.object(fieldShape))).catch({}),
    })
    .transform((wire) => {
      const members = Object.entries(wire.dataDescriptor).map(([code, member]) => toField(code, member));
      return {
        ...toField(wire.svcOperationCfsParam, wire),
        id: wire.svcOperationCfsParamId,
        isReference: Number(wire.refSvcId) > 0,
        members: members.length > 0 ? members : undefined,
      };
    }),
);

export const operation: z.ZodType<Omit<Operation, "uid">> = z
  .object({
    submitResult: raw,
    dtStart: raw,
    dtFinish: raw,
    isPending: flag,
    isInProgress: flag,
    isSuccessful: flag,
    errorLog: text,
    svcOperationId: raw,
    cfsParams: params,
    stages: z.array(z.object({ stage: text })).catch([]),
  })
  .transform((wire) => {
    let phase: Operation["phase"] = "draft";
    // The verdict may be filled in a moment after the end.
    if (wire.dtFinish && wire.isSuccessful !== undefined) phase = wire.isSuccessful ? "succeeded" : "failed";
    else if (wire.dtFinish || wire.dtStart) phase = "under way";
    else if (wire.submitResult) phase = /^20[01]$/.test(wire.submitResult) ? "under way" : "not submitted";
    else if (wire.isPending || wire.isInProgress) phase = "under way";
    return {
      phase,
      errorLog: wire.errorLog ?? (phase === "not submitted" ? `not submitted (${wire.submitResult})` : undefined),
      stage: wire.stages.at(-1)?.stage,
      svcOperationId: Number(wire.svcOperationId) || undefined,
      params: wire.cfsParams,
    };
  });

export function decode<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new Problem(`Nubes sent a reply that this package cannot read: ${z.prettifyError(result.error)}`, {
    next: "Check nubes:endpoint, and run `pulumi-sless doctor`.",
  });
}
