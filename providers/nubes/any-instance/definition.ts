import { MASK } from "../../../src/clients/nubes/assumptions";
import { readSecrets } from "../../../src/clients/nubes/vault";
import { sameValue, shows, valueAt } from "../../../src/clients/nubes/params";
import { isJson, type Json, structured } from "../../../src/clients/nubes/wire";
import { type AnyInstanceInputs, instanceFields } from "../instance/fields";
import { instanceOf } from "../instance/lifecycle";
import { AnyInstanceChanges } from "./changes";
import { hasEntries, namedEntries } from "./lists";
import { endTrialIfDue, guardData } from "./services";
import { asSent, type Written } from "./written";

export const anyInstance = instanceOf<AnyInstanceInputs, { out: Json; secrets: Json }>({
  type: "nubes.Instance",
  noun: "instance",
  fields: instanceFields,
  nameOf: ({ name, serviceId, __sless }) => ({ name, serviceId, counter: __sless.generated ? "-" : undefined }),

  params: ({ params }) =>
    Object.fromEntries(Object.entries(isJson(params) ? params : {}).filter(([, value]) => value !== null)),
  argumentFor: (path) => ["params", ...path].join("."),
  compare: (comparison) => new AnyInstanceChanges(comparison),
  drift: ({ params, written }: { params: Json; written?: Written }, live) => ({
    params: withLiveValues(params, asSent(live, written), written?.lists),
  }),

  prepare: guardData,
  afterWrite: endTrialIfDue,

  pending: { out: {}, secrets: {} },
  outputs: async (api, instance) => ({ out: instance.out, secrets: await readSecrets(api, instance) }),
});

function withLiveValues(saved: Json, live: unknown, lists: Json = {}): Json {
  const entries = Object.entries(saved).map(([code, value]) => {
    const actual = valueAt(live, [code]);
    if (value === null || actual === undefined || actual === MASK || shows(actual, value)) return [code, value];
    if (code in lists) return [code, hasEntries(value, actual) ? value : namedEntries(value, actual)];
    const group = structured(value);
    if (!isJson(group) || !isJson(actual)) return [code, actual];
    const merged = withLiveValues(group, actual);
    return [code, sameValue(merged, group) ? value : merged];
  });
  return Object.fromEntries(entries) as Json;
}
