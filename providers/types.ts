import { bucket } from "./nubes/bucket/definition";
import { database } from "./nubes/database/definition";
import { anyInstance } from "./nubes/any-instance/definition";
import { lookup } from "./nubes/lookup/definition";
import { postgres } from "./nubes/postgres/definition";
import { user } from "./nubes/user/definition";
import { withCreateNote } from "./sless/identity/create-note";
import { identity } from "./sless/identity/definition";
import { job } from "./sless/job/definition";
import { login } from "./sless/login/definition";
import { service } from "./sless/service/definition";
import { trigger } from "./sless/trigger/definition";
import { workload } from "./sless/function/definition";

export const types: { type: string }[] = [
  identity,
  withCreateNote("function", workload("function")),
  withCreateNote("service", service),
  withCreateNote("trigger", trigger),
  withCreateNote("job", job),
  // The job that makes it holds passwords.
  withCreateNote("job", login),
  anyInstance,
  postgres,
  user,
  database,
  bucket,
  lookup,
];
