export type DataType = "string" | "boolean" | "integer > 0" | "integer >= 0" | "uuid" | "json" | "array" | "map-fixed";

/** A parameter, or a member of a group. */
export interface Field {
  code: string;
  type: DataType;
  optional?: boolean;
  default?: string;
  values?: string[];
  regex?: string;
  length?: [min: number, max: number];
  range?: [min: number, max: number];
  /** The value is the id of one of the account's instances of this service. */
  refersTo?: number;
  /** The all-zero UUID may stand for no instance. */
  allowsNone?: boolean;
}

export interface Param extends Field {
  id: number;
  members?: Field[];
}

export interface OperationSpec {
  id: number;
  name: string;
  params: Param[];
}

export interface Service {
  id: number;
  short: string;
  title: string;
  realms: string[];
  operations: OperationSpec[];
}

export const ServiceId = { postgres: 90, s3: 12, bucket: 13, vm: 27 } as const;

export const NO_UUID = "00000000-0000-0000-0000-000000000000";

export function operation(id: number, name: string, ...params: Param[]): OperationSpec {
  return { id, name, params };
}
