import { bucket } from "./nubes/definitions/bucket";
import { database } from "./nubes/definitions/database";
import { anyInstance } from "./nubes/definitions/any-instance";
import { lookup } from "./nubes/definitions/lookup";
import { postgres } from "./nubes/definitions/postgres";
import { user } from "./nubes/definitions/user";
import { job } from "./sless/definitions/job";
import { service } from "./sless/definitions/service";
import { trigger } from "./sless/definitions/trigger";
import { workload } from "./sless/definitions/workload";

/** Every type that the provider serves. */
export const types: { type: string }[] = [
  workload("function"),
  service,
  trigger,
  job,
  anyInstance,
  postgres,
  user,
  database,
  bucket,
  lookup,
];
