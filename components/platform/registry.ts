import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { z } from "zod";
import { sha256 } from "../../src/base/sha256";
import { typeTest } from "../../providers/core/type-test";
import { type Secret, secretPath } from "../../src/clients/kubernetes/operator";
import { NAMESPACE, REGISTRY_SECRET } from "../../src/clients/kubernetes/sless";
import { createAction } from "./action";
import { check, input, rule, text } from "./arguments";
import type { Edit } from "./edits";
import { inNamespace } from "./objects";
import { Part } from "./part";
import { editWith } from "./takeover";

/** The image registry, and the login for it. */
export interface RegistryArgs {
  /** Where built functions are pushed: a registry, with or without a path, or a Docker Hub account. */
  host: pulumi.Input<string>;
  /** A login that may push there. A change restarts the operator. */
  username?: pulumi.Input<string>;
  /** That login's password or token. */
  password?: pulumi.Input<string>;
  /** In place of the login: you keep the Secret `sless-registry-auth`, of type dockerconfigjson, in `sless`. */
  existingSecret?: boolean;
}

const host = text
  .toLowerCase()
  .transform((value) => value.replace(/^https:\/\/|\/+$/g, ""))
  .refine(
    (value) => /^[a-z0-9][\w.-]*(:\d+)?(\/[\w.-]+)*$/.test(value),
    "must be an HTTPS registry, such as registry.example.com/team, or a Docker Hub account",
  );

/** @internal */
export const registrySchema = z
  .strictObject({
    host: input("registry.host", host),
    username: input("registry.username", text).optional(),
    password: input("registry.password", text).optional(),
    existingSecret: z.boolean().optional(),
  })
  .check(
    ...(["username", "password"] as const).flatMap((key) => [
      rule<RegistryArgs>(key, "is required, unless existingSecret is set", (args) => {
        return args.existingSecret || args[key] !== undefined;
      }),
      rule<RegistryArgs>(key, "contradicts existingSecret", (args) => !args.existingSecret || args[key] === undefined),
    ]),
  );

/**
 * The server that `host` names, by Docker's rule, or nothing for Docker Hub.
 * @internal
 */
export function serverOf(host: string): string | undefined {
  const first = host.split("/")[0]!;
  return /[.:]|^localhost$/.test(first) && !/^(index\.|registry-1\.)?docker\.io$/.test(first) ? first : undefined;
}

function dockerConfig([host, username, password]: string[]): string {
  const auth = Buffer.from(`${username}:${password}`).toString("base64");
  return JSON.stringify({
    auths: { [serverOf(host!) ?? "https://index.docker.io/v1/"]: { username, password, auth } },
  });
}

/** An adopted Secret keeps its logins to other registries. */
function addLogin(live: { data?: Record<string, string> }, config: pulumi.Output<string>): Edit[] {
  const before = live.data?.[".dockerconfigjson"];
  const value = config.apply((json) => {
    // The server takes nothing but JSON under this key.
    const theirs = JSON.parse(Buffer.from(before ?? "", "base64").toString() || "{}");
    const merged = { ...theirs, auths: { ...theirs.auths, ...JSON.parse(json).auths } };
    return Buffer.from(JSON.stringify(merged)).toString("base64");
  });
  const note = "~ the login to the program's registry. Those to other registries stay";
  return [{ path: ["data", ".dockerconfigjson"], value, note }];
}

/**
 * The image registry, and the Secret with which builds push to it and pods pull from it.
 * @example
 * const registry = new Registry("images", { host: "registry.example.com/team", username: "robot", password });
 */
export class Registry extends Part {
  /** Whether the value is of this class, as a policy asks. Its type token is `sless:platform:Registry`. */
  static override readonly isInstance = typeTest<Registry>("sless:platform:Registry");

  /** The registry, with no scheme. */
  readonly host: pulumi.Output<string>;
  /** Absent with `existingSecret`. */
  readonly secret?: k8s.core.v1.Secret;
  /**
   * Changes with the login. The Secret's name is fixed, so that cannot.
   * @internal
   */
  readonly fingerprint?: pulumi.Output<string>;

  constructor(name: string, args: RegistryArgs, opts?: pulumi.ComponentResourceOptions) {
    const { host, username, password } = check(`Registry "${name}"`, registrySchema, args);
    super("Registry", name, opts);

    this.host = pulumi.output(host);
    if (username && password) {
      const config = pulumi.secret(pulumi.all([host, username, password]).apply(dockerConfig));
      this.fingerprint = config.apply(sha256);
      this.secret = this.declare(
        k8s.core.v1.Secret,
        name,
        {
          metadata: inNamespace(REGISTRY_SECRET),
          type: "kubernetes.io/dockerconfigjson",
          stringData: { ".dockerconfigjson": config },
        },
        { takeover: editWith((live: object) => addLogin(live, config)) },
      );
    }
    // A Secret that is kept by hand is looked at in each run.
    const version =
      this.fingerprint ??
      this.installation
        .inspect(this, (cluster) => cluster.get<Secret>(secretPath(NAMESPACE)))
        .then((live) => live?.metadata.resourceVersion);
    const waitsForChange = this.installation.adopt;
    createAction(this, `${name}-copies`, { action: "registry copies", version, waitsForChange }, this.secret);
    this.registerOutputs({ host: this.host });
  }
}
