export type DataType =
  | "string"
  | "boolean"
  | "integer > 0"
  | "integer >= 0"
  | "uuid"
  | "json"
  | "yaml"
  | "array"
  | "map-fixed"
  | "array-map-fixed";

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
  /** `state.params` shows asterisks in its place. */
  sensitive?: boolean;
  /** Its values depend on another's, so the catalogue lists only an empty object. */
  placeholder?: boolean;
}

export interface Param extends Field {
  id: number;
  /** Of a group, or of each entry in a list of groups. */
  members?: Field[];
  /** What Nubes stores in place of the value that it was sent. */
  rewrite?: (value: unknown) => unknown;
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
  /** An instance can be deleted only once it has been suspended for 14 days. */
  suspendedFirst?: boolean;
  /** The one published client sends every value that has a default, and validates the draft. Nothing less is known to work. */
  needsWholeForm?: boolean;
}

export const ServiceId = {
  postgres: 90,
  s3: 12,
  bucket: 13,
  vm: 27,
  organisation: 19,
  vdc: 21,
  vapp: 26,
  directorVm: 28,
  rabbitMq: 93,
  pgAdmin: 96,
  dnsZone: 109,
  kubernetes: 150,
  mailRelay: 901,
} as const;

export const NO_UUID = "00000000-0000-0000-0000-000000000000";

export function operation(id: number, name: string, ...params: Param[]): OperationSpec {
  return { id, name, params };
}
