// What only a platform could tell, made up. It follows from a resource's name, so it is the same in every run.
import * as pulumi from "@pulumi/pulumi";
import { sha256 } from "../../src/base/sha256";
import type { Inputs, Props } from "../core/state";
import { idOf } from "../sless/shared/cloud";

const secretOf = (name: string): pulumi.Output<string> => pulumi.secret(`mock-${sha256(name).slice(0, 24)}`);
const uuidOf = (name: string): string => `00000000-0000-4000-8000-${sha256(name).slice(0, 12)}`;
const addressOf = (name: string): Props => ({
  host: `${name}.postgres.example.internal`,
  port: 5432,
  status: "running",
});

function ofWorkload({ name, codeHash, isPrivate }: Inputs & Props): Props {
  return {
    phase: "Ready",
    imageRef: `registry.example.com/${name}:${String(codeHash).slice(0, 12)}`,
    revision: "mock",
    token: isPrivate ? secretOf(name) : undefined,
  };
}

const OUTPUTS: Record<string, (inputs: Inputs & Props) => Props> = {
  "sless.Function": ofWorkload,
  "sless.Service": ofWorkload,
  "sless.Job": () => ({ phase: "Succeeded", message: pulumi.secret("") }),
  "sless.Login": ({ name }) => ({ password: secretOf(name) }),
  "nubes.Postgres": ({ name, access }) => {
    const { ipSpace = "no-needed" } = (access ?? {}) as { ipSpace?: string };
    return { ...addressOf(name), externalHost: ipSpace === "no-needed" ? undefined : "203.0.113.10" };
  },
  "nubes.PostgresUser": ({ name }) => ({ password: secretOf(name) }),
  "nubes.PostgresDatabase": ({ name }) => ({ generation: sha256(name).slice(0, 16) }),
  "nubes.S3Bucket": () => ({ endpoint: "https://s3.example.com" }),
  "nubes.Instance": () => ({ status: "running", out: pulumi.secret({}), secrets: pulumi.secret({}) }),
};

export function madeUp(inputs: Inputs & Props): { id: string; outputs: Props } {
  const { name, instanceId, site, __sless } = inputs;
  const id = instanceId ? `${String(instanceId)}/${name}` : site.namespace ? idOf(inputs) : uuidOf(name);
  return { id, outputs: OUTPUTS[__sless.type]?.(inputs) ?? {} };
}

/** Whatever is looked up exists. */
export function lookUp({ call, name = "instance", id = uuidOf(String(name)), serviceId = 1 }: Props): Props {
  if (call === "getInstance") {
    return { found: pulumi.secret({ id, name, serviceId, status: "running", out: {}, secrets: {} }) };
  }
  const external = { externalHost: "203.0.113.10", access: { allow: ["203.0.113.0/24"] } };
  return { found: { id, name, ...addressOf(String(name)), ...external } };
}
