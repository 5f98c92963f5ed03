import { describe, expect, test } from "vitest";
import { check } from "../../components/platform/arguments";
import { platformSchema } from "../../components/platform/platform";
import { derivedNamespace } from "../../src/clients/sless/assumptions";
import { minimal } from "./support";

const accept = (args: object) => check("Platform", platformSchema, { ...minimal, ...args });
const refusal = (args: object) => () => accept(args);
const operator = (tag: string) => ({ operator: { image: `naeel/sless-operator${tag}` } });
const storage = (args: object) => ({ storage: { ...minimal.storage, ...args } });
const registry = (args: object) => ({ registry: { ...minimal.registry, ...args } });
const routing = (args: object) => ({ routing: { ...minimal.routing, ...args } });
const digest = `@sha256:${"a".repeat(64)}`;

describe("images", () => {
  test.each([
    ["memory-update-ignored", "v0.1.48", "v0.1.49", "memory is ignored"],
    ["no-self-healing", "v0.1.48", "v0.1.49", "deleted Deployment is never restored"],
    ["latest-tag-no-rollout", "v0.1.9", "v0.1.11", "keep running their old code"],
    ["service-entrypoint-ignored", "0.1.49", "v0.1.50", "services ignore their entrypoint"],
    ["invoke-30s-timeout", "v0.1.39-alpine", "v0.1.40", "cut at 30 s"],
  ])("%s: operator %s is refused for what %s fixed", (_, old, fixed, fault) => {
    expect(refusal(operator(`:${old}`))).toThrow(fault);
    expect(refusal(operator(`:${fixed}`))).toThrow(
      expect.objectContaining({ message: expect.not.stringContaining(fault) }),
    );
  });

  test.each([":latest", ""])("latest-tag-no-rollout: the tag %j is refused", (tag) => {
    expect(refusal(operator(tag))).toThrow("not a fixed tag");
    expect(refusal({ console: { token: "t", image: `host:5000/console${tag}` } })).toThrow("not a fixed tag");
  });

  test.each([":v0.1.51", ":v0.1.51-patched", ":v0.1.100", ":3f9c2ab", digest, `:latest${digest}`])(
    "%s is accepted",
    (tag) => {
      expect(accept(operator(tag)).operator.image).toBe(`naeel/sless-operator${tag}`);
    },
  );

  test("a digest does not hide an old tag", () => {
    expect(refusal(operator(`:v0.1.50${digest}`))).toThrow("fixed in v0.1.51");
  });

  test("console-source-404: an old console is refused, and so is an old operator under it, even if allowed", () => {
    const old = { image: "naeel/sless-operator:v0.1.44", allowUnsupportedImage: true };
    expect(refusal({ console: { token: "t", image: "console:v0.2.1" } })).toThrow("fixed in v0.2.2");
    expect(refusal({ console: { token: "t" }, operator: old })).toThrow("operator.image: must be v0.1.45 or later");
    expect(accept({ operator: old }).operator.image).toBe(old.image);
  });
});

test.each(["s3.example.com:9000", "https://s3.example.com:9000/", " HTTPS://S3.Example.com:9000\r\n"])(
  "kaniko-s3-scheme: the endpoint %j becomes a bare host",
  (endpoint) => expect(accept(storage({ endpoint })).storage.endpoint).toBe("s3.example.com:9000"),
);

test.each([
  ["postgres://u:p%3F@h/d?sslmode=no-verify&ssl=true", "postgres://u:p%3F@h/d?sslmode=require"],
  ["postgresql://h/d?ssl=true", "postgresql://h/d"],
  ["postgres://h/d?options=-c%20a&sslmode=verify-full\n", "postgres://h/d?options=-c%20a&sslmode=verify-full"],
  ["host=h password='a?ssl=true'", "host=h password='a?ssl=true'"],
])("the connection string %j reaches lib/pq as %j", (url, dsn) => {
  expect(accept({ database: url }).database).toBe(dsn);
  expect(accept({ database: { url, host: "h" } }).database).toBe(dsn);
});

test("pasted values are cleaned, and cleaning twice changes nothing", () => {
  const settings = accept({
    host: "https://Функции.example.com/",
    ...registry({ host: "https://Registry.example.com/team/", password: "hush\n" }),
    ...routing({ consoleGuardedElsewhere: true }),
    console: { token: "Bearer abc\r\n" },
  });

  expect(settings).toMatchObject({
    host: "xn--h1aael3afr.example.com",
    registry: { host: "registry.example.com/team", password: "hush" },
    console: { token: "abc" },
  });
  expect(accept(settings)).toEqual(settings);
});

test("ingress-504: a timeout must outlast the operator's longest wait", () => {
  expect(refusal(routing({ timeoutSec: 900 }))).toThrow("routing.timeoutSec: must be over 905");
  expect(refusal({ ...routing({ timeoutSec: 125 }), maxFunctionTimeoutSec: 120 })).toThrow("must be over 125");
  expect(refusal({ ...routing({ timeoutSec: 30 }), maxFunctionTimeoutSec: 5 })).toThrow("must be over 35");
  expect(accept(routing({ timeoutSec: 906 })).routing.timeoutSec).toBe(906);
});

function behindGateway(more = {}) {
  const consoleAnnotations = { "nginx.ingress.kubernetes.io/auth-url": "https://login.example.com" };
  return { console: { token: "hush" }, routing: { gateway: { name: "public" }, consoleAnnotations, ...more } };
}

test("a console with no login is refused, and so is a list of addresses that a Gateway would ignore", () => {
  const annotations = { "nginx.ingress.kubernetes.io/whitelist-source-range": "10.0.0.0/8" };
  const withConsole = (args: object) => ({ console: { token: "hush" }, ...routing(args) });
  expect(refusal(withConsole({}))).toThrow("routing.consoleAnnotations: must put a login before the console");
  expect(accept(withConsole({ consoleAnnotations: annotations })).console).toBeDefined();
  expect(refusal({ routing: { gateway: { name: "public" }, annotations } })).toThrow("would admit everyone");
});

test("a console behind a Gateway is accepted once something else is said to guard it", () => {
  expect(accept(behindGateway({ consoleGuardedElsewhere: true })).console).toBeDefined();
});

test("a tenant's subject gives the namespace that its token's owner derives", () => {
  const token = `e30.${Buffer.from(JSON.stringify({ sub: "Ада@example.com" })).toString("base64url")}.x`;
  const settings = accept({ tenants: [{ subject: "Ада@example.com\n" }] });

  expect(settings.tenants[0].name).toBe(derivedNamespace(token));
  expect(accept(settings)).toEqual(settings);
});

const extraRule = (rule: object) => ({ extraRules: [{ apiGroups: [""], resources: ["configmaps"], ...rule }] });
const existing = { existingSecret: "s3", key: "id" };
const shortTimeout = { "nginx.ingress.kubernetes.io/proxy-read-timeout": "60" };

test.each([
  ["kaniko-s3-scheme: http", storage({ endpoint: "http://s3.example.com" }), "operator puts https:// before it"],
  ["kaniko-s3-scheme: a path", storage({ endpoint: "s3.example.com/code" }), "storage.endpoint: must be a host alone"],
  ["registry-504: no registry", { registry: undefined }, "registry: is required"],
  ["registry-504: no host", registry({ host: undefined }), "registry.host: is required"],
  ["ingress-504: an annotation", routing({ annotations: shortTimeout }), "follows from maxFunctionTimeoutSec"],
  ["rbac-secrets-list: get alone", extraRule({ verbs: ["get"] }), "extraRules.0: grants get without list and watch"],
  ["a wildcard", extraRule({ verbs: ["*"] }), "extraRules.0.verbs.0: cannot be a wildcard"],
  ["a plain-HTTP registry", registry({ host: "http://registry" }), "registry.host: must be an HTTPS registry"],
  ["two registry logins", registry({ existingSecret: true }), "registry.password: contradicts existingSecret"],
  ["a host with a port", { host: "example.com:8443" }, "host: must be a DNS name"],
  ["an address for a host", { host: "192.0.2.1" }, "host: must be a DNS name"],
  ["another database", { database: "mysql://u:hush@h" }, "database: must be a postgres:// URL"],
  ["a Secret without its key", { database: { existingSecret: "db" } }, "database.key: is required"],
  ["an empty key", storage({ secretKey: "\n" }), "storage.secretKey: is empty"],
  ["a bucket's URL", storage({ bucket: "s3://code" }), "storage.bucket: must be a bucket's name alone"],
  ["a bucket made with unread keys", storage({ create: true, accessKey: existing }), "storage.create: needs accessKey"],
  ["no TLS", { routing: undefined }, "routing.tlsSecret: is required"],
  ["two issuers", routing({ issuer: "local" }), "routing.issuer: contradicts clusterIssuer"],
  ["two sources of TLS", routing({ externalTls: true }), "routing.externalTls: contradicts"],
  ["a function that runs too long", { maxFunctionTimeoutSec: 901 }, "maxFunctionTimeoutSec: "],
  ["a port used twice", { operator: { ports: { api: 8080 } } }, "move ports.metrics too"],
  ["a variable set twice", { operator: { env: { S3_BUCKET: "other" } } }, "operator.env: must not set a variable"],
  ["a bad variable name", { operator: { env: { "A B": "" } } }, "operator.env.A B: must be a variable's name"],
  ["a misspelt argument", { operator: { imag: "x" } }, "operator: has no argument called imag"],
  ["an image that is no text", { operator: { image: 5 }, console: { token: "t" } }, "operator.image: "],
  ["a tenant twice", { tenants: ["shop", { name: "shop" }] }, "tenants: names a tenant twice"],
  ["the operator's namespace as a tenant", { tenants: ["sless"] }, "tenants.0: cannot be sless"],
  ["a tenant with no name", { tenants: [{ quota: { pods: 1 } }] }, "tenants.0.name: is required, or subject"],
  ["a tenant with two names", { tenants: [{ name: "a", subject: "b" }] }, "tenants.0.subject: contradicts name"],
  ["a quota below nothing", { tenants: [{ name: "a", quota: { pods: -1 } }] }, "tenants.0.quota.pods: "],
  ["no runtime at all", { runtimes: [] }, "runtimes: would allow no function"],
  ["two runtimes in one", { runtimes: ["nodejs20,go1.21"] }, "runtimes.0: must be one runtime's name"],
  ["runtimes without our CRDs", { runtimes: ["nodejs20"], installCrds: false }, "runtimes: needs installCrds"],
  ["a toleration of nothing", { operator: { tolerations: [{ value: "a" }] } }, "tolerations.0.key: is required"],
  ["a console's login that a Gateway would drop", behindGateway(), "would leave the console open"],
  ["a long tenant name", { tenants: ["a".repeat(55)] }, "tenants.0: is over 54 characters"],
  [
    "an account with no namespace",
    { tenants: [{ name: "a", viewers: [{ kind: "ServiceAccount", name: "ci" }] }] },
    "viewers.0.namespace: is required",
  ],
])("refuses %s", (_, args, message) => {
  expect(refusal(args)).toThrow(message);
  expect(refusal(args)).toThrow(expect.objectContaining({ message: expect.not.stringContaining("hush") }));
});
