import { z } from "zod";
import { parseDuration } from "../../../src/base/duration";
import { Deadline } from "../../../src/base/http/deadline";
import type { NubesApi } from "../../../src/clients/nubes/api";
import { SERVICES } from "../../../src/clients/nubes/assumptions";
import { findInstance } from "../../../src/clients/nubes/instances";
import { liveValue } from "../../../src/clients/nubes/postgres-params";
import { readSecrets } from "../../../src/clients/nubes/vault";
import type { Instance } from "../../../src/clients/nubes/wire";
import { Problem } from "../../../src/base/problem";
import { resolveSettings } from "../../../src/base/settings";
import type { Lookup } from "../../core/provider";
import { endpointOf } from "../../core/site";
import { defined } from "../../core/state";
import { speaker } from "../../core/step";
import { isKnown } from "../../core/unknown";
import { instanceKey, nubes, TIMEOUT } from "../shared/cloud";
import { reachable } from "../postgres/definition";
import { instanceId } from "../shared/schemas";

const querySchema = z
  .strictObject({
    call: z.enum(["getPostgres", "getInstance"]),
    name: z.string().trim().min(1).optional(),
    id: instanceId.optional(),
    serviceId: z.int().positive().optional(),
    endpoint: z.string().optional(),
    preview: z.boolean().optional(),
  })
  .refine(({ name, id }) => (name === undefined) !== (id === undefined), "give either name or id.");

export const lookup: Lookup = {
  type: "nubes.Lookup",

  async lookUp(run, props) {
    // In a refresh. The program reads it anew on each run, so nothing depends on this copy.
    if (props.found) return props;
    if (!isKnown(props.provider)) return props;
    const { data: query, error } = querySchema.safeParse(props.query);
    if (!query) throw new Problem(error.issues.map(({ path, message }) => [...path, message].join(": ")).join(" "));

    const settings = resolveSettings(run.sources, query);
    const deadline = new Deadline(parseDuration(TIMEOUT)!, undefined, speaker(run, props.__sless));
    const api = nubes.connect({ endpoint: endpointOf(nubes, settings) }, settings, deadline);
    const serviceId = query.call === "getPostgres" ? SERVICES.postgres : query.serviceId;
    const instance = await (query.id ? api.getInstance(query.id) : findInstance(api, { name: query.name!, serviceId }));

    const { type, urn, stack } = props.__sless;
    const saved = { query: props.query, __sless: { type, urn, stack } };
    if (instance && !instance.isShell && instance.serviceId === (serviceId ?? instance.serviceId)) {
      return defined({ ...saved, found: await describe(api, query.call, instance) });
    }
    // A preview knows the name of an instance that this stack is yet to make or finish. With no result, the output is unknown.
    const isDeclared = instance
      ? run.holder(instanceKey(instance.uid))
      : run.claims().some((key) => / service \d+ (.*)/.exec(key)?.[1] === query.name?.toLowerCase());
    if (query.preview && isDeclared && (instance ? instance.isShell : query.name)) return saved;
    const what = query.call === "getPostgres" ? "PostgreSQL instance" : "instance";
    throw new Problem(`there is no ${what} "${query.name ?? query.id}" at ${api.endpoint}.`, {
      next: "Check its name or id, and that the token is of the account that owns it.",
    });
  },
};

async function describe(api: NubesApi, call: string, instance: Instance): Promise<object> {
  const { uid: id, name, status, serviceId, out } = instance;
  return call === "getPostgres"
    ? { id, name, status, ...reachable(instance), access: { allow: liveValue(instance.params, "access.allow") } }
    : { id, name, status, serviceId, out, secrets: await readSecrets(api, instance) };
}
