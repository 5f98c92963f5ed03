// Runs the provider's own check in the process of a unit test.
import * as pulumi from "@pulumi/pulumi";
import { programError } from "../core/program-error";
import { namesOf } from "../core/fields";
import type { AnyDefinition } from "../core/definition";
import { slugify } from "../core/naming";
import { createProvider, type Provider } from "../core/provider";
import { Run } from "../core/run";
import { type Declaration, IDENTITY_TYPE, type Inputs, labelOf, type Props, toSaved } from "../core/state";
import { types } from "../types";
import { lookUp, madeUp } from "./outputs";

/** For what the stack's config does not set. The shell's variables are never read, so a test is the same everywhere. */
const ENVIRONMENT = {
  SLESS_ENDPOINT: "https://sless.example.com",
  SLESS_NAMESPACE: "sless-mock",
  NUBES_ENDPOINT: "https://nubes.example.com/api/v1/svc",
  SLESS_TOKEN: "mock-token",
  NUBES_TOKEN: "mock-token",
};

/** One for each call of `setMocks`, within which two resources cannot have one name. */
const providers = new WeakMap<object, Provider>();

export async function mockResource(given: Props): Promise<{ id: string; state: Props }> {
  const declared = reveal(given) as Declaration;
  const { type } = declared.__sless;
  if (type === IDENTITY_TYPE) return { id: "identity", state: {} };
  if (type === "nubes.Lookup") return { id: "lookup", state: lookUp(declared.query as Props) };

  const { inputs, failures } = await provider().check(
    {},
    { ...declared, provider: withMockTokens(declared), __sless: { ...declared.__sless, stackFacts: undefined } },
  );
  if (failures.length > 0) {
    const faults = failures.map(({ property, reason }) => (property ? `${property}: ${reason}` : reason));
    throw programError(`${labelOf(declared.__sless)}: ${faults.join("\n  ")}`);
  }
  const { id, outputs } = madeUp(inputs as Inputs & Props);
  const state: Props = { ...toSaved(inputs as Inputs & Props, {}, {}), ...outputs };

  // As the engine does, and as the resource asks it to.
  const { fields } = types.find((one) => one.type === type) as AnyDefinition;
  const secret = [
    ...namesOf(fields, (field) => field.secret),
    ...Object.keys(given).filter((name) => pulumi.runtime.isRpcSecret(given[name])),
  ];
  for (const name of secret.filter((name) => state[name] !== undefined)) state[name] = pulumi.secret(state[name]);
  return { id, state };
}

function provider(): Provider {
  const monitor = pulumi.runtime.getMonitor()!;
  if (!providers.has(monitor)) {
    const run = new Run({ config: pulumi.runtime.getConfig, env: ENVIRONMENT }, () => {}, true);
    providers.set(monitor, createProvider(run, types));
  }
  return providers.get(monitor)!;
}

/** A test has no tokens. Each `Provider` is an account of its own, and so has a namespace of its own. */
function withMockTokens({ provider }: Declaration): Declaration["provider"] {
  if (!provider) return undefined;
  const claims = Buffer.from(JSON.stringify({ sub: provider.name })).toString("base64url");
  const token = `mock.${claims}.mock`;
  const namespace = provider.sless.namespace ?? `sless-${slugify(provider.name, { separator: "-", fallback: "mock" })}`;
  return { ...provider, sless: { ...provider.sless, namespace, token }, nubes: { ...provider.nubes, token } };
}

function reveal(props: Props): Props {
  return JSON.parse(JSON.stringify(props), (_key, value: unknown) => pulumi.runtime.unwrapRpcSecret(value)) as Props;
}
