import { MASK } from "../../../src/clients/nubes/assumptions";
import { holdsList, namedEntries } from "../../../src/clients/nubes/lists";
import { readSecrets } from "../../../src/clients/nubes/vault";
import { sameValue, shows, valueAt } from "../../../src/clients/nubes/params";
import { isJson, type Json, structured } from "../../../src/clients/nubes/wire";
import { type AnyInstanceInputs, instanceFields } from "./fields";
import { instanceOf } from "./lifecycle";
import { endTrialIfDue, guardData } from "./services";
import { asSent } from "./written";

export const anyInstance = instanceOf<AnyInstanceInputs, { out: Json; secrets: Json }>({
  type: "nubes.Instance",
  noun: "instance",
  fields: instanceFields,
  nameOf: ({ name, serviceId, __sless }) => ({ name, serviceId, counter: __sless.generated ? "-" : undefined }),

  params: ({ params }) =>
    Object.fromEntries(Object.entries(isJson(params) ? params : {}).filter(([, value]) => value !== null)),
  argumentFor: (path) => ["params", ...path].join("."),
  rewrites: true,
  drift: ({ params, written }, live) => ({ params: withLiveValues(params, asSent(live, written), written?.lists) }),

  prepare: guardData,
  afterWrite: endTrialIfDue,

  pending: { out: {}, secrets: {} },
  outputs: async (api, instance) => ({ out: instance.out, secrets: await readSecrets(api, instance) }),
});

function withLiveValues(saved: Json, live: unknown, lists: Json = {}): Json {
  const entries = Object.entries(saved).map(([code, value]) => {
    const actual = valueAt(live, [code]);
    if (value === null || actual === undefined || actual === MASK || shows(actual, value)) return [code, value];
    if (code in lists) return [code, holdsList(value, actual) ? value : namedEntries(value, actual)];
    const group = structured(value);
    if (!isJson(group) || !isJson(actual)) return [code, actual];
    const merged = withLiveValues(group, actual);
    return [code, sameValue(merged, group) ? value : merged];
  });
  return Object.fromEntries(entries) as Json;
}
