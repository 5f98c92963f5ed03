import * as pulumi from "@pulumi/pulumi";
import { describe, expect, test } from "vitest";
import { Operator, Platform, Registry, Routing, Storage } from "../../components/platform";
import { declare, install } from "./mocks";
import { minimal } from "./support";

const withConsole = {
  console: { token: "token-hush" },
  routing: { ...minimal.routing, consoleGuardedElsewhere: true },
};
const podsOf = ({ all }) => all("Deployment").map(({ spec }) => spec.template.spec);
const containerOf = (stack) => podsOf(stack)[0].containers[0];
const nginx = (key: string) => `nginx.ingress.kubernetes.io/${key}`;
/** Mocks hand a secret over wrapped. */
const revealed = (value) => (expect(value).toHaveProperty([pulumi.runtime.specialSigKey]), value.value);

test("rbac-secrets-list: the role has list and watch wherever it has get, no wildcard, and the extra rules", async () => {
  const extra = { apiGroups: [""], resources: ["configmaps"], verbs: ["get"], resourceNames: ["one"] };
  const [{ rules }] = (await install({ extraRules: [extra] })).all("ClusterRole");

  expect(rules.pop()).toEqual(extra);
  expect(JSON.stringify(rules)).not.toContain("*");
  const cached = rules.filter(
    ({ resources, verbs }) => verbs.includes("get") && resources.some((name) => !name.includes("/")),
  );
  expect(cached.flatMap(({ resources }) => resources)).toContain("secrets");
  for (const { verbs } of cached) expect(verbs).toEqual(expect.arrayContaining(["list", "watch"]));
});

test("console-image-pull: every pod has the pull secret", async () => {
  const pods = podsOf(await install({ ...withConsole, operator: { pullSecrets: ["hub"] } }));

  expect(pods.map(({ imagePullSecrets }) => imagePullSecrets.map(({ name }) => name))).toEqual([
    ["sless-registry-auth", "hub"],
    ["sless-registry-auth"],
  ]);
});

test("console-source-404: the default images are a matching pair, and the console is off unless asked for", async () => {
  const images = async (args?: object) => podsOf(await install(args)).map(({ containers }) => containers[0].image);

  expect(await images()).toEqual(["naeel/sless-operator:v0.1.51"]);
  expect(await images(withConsole)).toEqual([
    "naeel/sless-operator:v0.1.51",
    "registry.example.com/naeel/sless-funcs-service:v0.2.2",
  ]);
});

test("migrations-missing: nothing moves or hides the image's working directory", async () => {
  const container = containerOf(await install());

  expect(container).not.toHaveProperty("workingDir");
  expect(container.volumeMounts.map(({ mountPath }) => mountPath)).toEqual(["/tmp"]);
  expect(container.readinessProbe.httpGet).toEqual({ path: "/readyz", port: 8081 });
});

test("pods have no privileges, and only the operator has a cluster token", async () => {
  const [operator, console] = podsOf(await install({ ...withConsole, operator: { runAsUser: 1000 } }));
  const tight = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] }, readOnlyRootFilesystem: true };

  expect(operator.containers[0].securityContext).toMatchObject({ ...tight, runAsUser: 1000, runAsNonRoot: true });
  expect(console.containers[0].securityContext).toMatchObject(tight);
  expect(console.automountServiceAccountToken).toBe(false);
});

test.each([
  [{}, "930", "33m"],
  [{ maxFunctionTimeoutSec: 120, maxUploadMb: 100 }, "150", "101m"],
  [{ maxFunctionTimeoutSec: 1 }, "60", "33m"],
  [{ routing: { externalTls: true, timeoutSec: 3600, consoleGuardedElsewhere: true } }, "3600", "33m"],
])("ingress-504: with %j both Ingresses wait %s s and take %s", async (args, timeout, size) => {
  const annotations = {
    [nginx("proxy-read-timeout")]: timeout,
    [nginx("proxy-send-timeout")]: timeout,
    [nginx("proxy-body-size")]: size,
  };
  const ingresses = (await install({ ...withConsole, ...args })).all("Ingress");

  expect(ingresses).toMatchObject([{ metadata: { annotations } }, { metadata: { annotations } }]);
});

test("drainSec keeps the old pod running, and leaves it the usual 30 s to stop after that", async () => {
  const [plain] = podsOf(await install());
  const [drained] = podsOf(await install({ operator: { drainSec: 900 } }));

  expect(plain).not.toHaveProperty("terminationGracePeriodSeconds");
  expect(drained.terminationGracePeriodSeconds).toBe(930);
  expect(drained.containers[0].lifecycle.preStop.exec.command).toEqual(["sleep", "900"]);
});

test("both Ingresses share one certificate, which only one asks cert-manager for", async () => {
  const ingresses = (await install(withConsole)).all("Ingress");

  for (const { spec } of ingresses) expect(spec.tls).toEqual([{ hosts: [minimal.host], secretName: "sless-tls" }]);
  expect(ingresses.flatMap(({ metadata }) => metadata.annotations["cert-manager.io/cluster-issuer"] ?? [])).toEqual([
    "letsencrypt",
  ]);
});

test.each([
  ["naeel", "https://index.docker.io/v1/"],
  ["docker.io/naeel", "https://index.docker.io/v1/"],
  ["harbor.example.com:8443/team", "harbor.example.com:8443"],
])("pull-secret-not-copied: the login for %s is filed under %s", async (host, server) => {
  const secrets = (await install({ registry: { ...minimal.registry, host } })).all("Secret");
  const { stringData } = secrets.find(({ metadata }) => metadata.name === "sless-registry-auth");

  expect(Object.keys(JSON.parse(revealed(stringData)[".dockerconfigjson"]).auths)).toEqual([server]);
});

test("a plain variable stays literal text, and an Output goes into the Secret", async () => {
  const stack = await install({
    operator: { env: { GREETING: "$(HOME) $$", API_TOKEN: pulumi.secret("extra-hush") } },
  });

  expect(containerOf(stack).env).toContainEqual({ name: "GREETING", value: "$$(HOME) $$$$" });
  expect(containerOf(stack).env).toContainEqual({ name: "API_TOKEN", valueFrom: expect.anything() });
  expect(JSON.stringify(stack.all("Deployment"))).not.toContain("hush");
});

test("Outputs are cleaned like plain values, and a database may be anything with a url", async () => {
  const stack = await install({
    database: { url: pulumi.secret("postgres://u:p@h/d?sslmode=no-verify&ssl=true") },
    storage: { ...minimal.storage, endpoint: pulumi.output("https://s3.example.com/") },
  });

  expect(containerOf(stack).env).toContainEqual({ name: "S3_ENDPOINT", value: "s3.example.com" });
  expect(stack.all("Secret").map(({ stringData }) => revealed(stringData).POSTGRES_DSN)).toContain(
    "postgres://u:p@h/d?sslmode=require",
  );
});

test("the CRDs and the namespace can be left to someone else", async () => {
  const { all } = await install({ installCrds: false, createNamespace: false });

  expect([...all("CustomResourceDefinition"), ...all("Namespace")]).toEqual([]);
  expect(all("Deployment")).toHaveLength(1);
});

test("a tenant asked for again is made once", async () => {
  const { all } = await declare(() => {
    const platform = new Platform("sless", { ...minimal, tenants: ["shop"] });
    for (const name of ["shop", "blog", "blog"]) platform.tenant(name);
  });

  expect(
    all("Namespace")
      .map(({ metadata }) => metadata.name)
      .sort(),
  ).toEqual(["blog", "shop", "sless", "sless-fn-blog", "sless-fn-shop"]);
});

test("the parts work without Platform", async () => {
  const { host, database } = minimal;
  const { all } = await declare(() => {
    const registry = new Registry("images", minimal.registry);
    const storage = new Storage("code", minimal.storage);
    const operator = new Operator("My Operator", { host, database, registry, storage, ports: { api: 8000 } });
    new Routing("public", { host, operator, tlsSecret: "certificate" });
  });

  expect(all("Ingress")[0].spec.rules[0].http.paths[0].backend.service).toEqual({
    name: "sless-operator",
    port: { number: 8000 },
  });
  expect(all("ClusterRole")).toEqual([]);
});

describe("the bucket", () => {
  test("is not made, and the AWS SDK not loaded, unless asked for", async () => {
    expect((await install()).all("Bucket")).toEqual([]);
    expect(Object.keys(require.cache).filter((path) => path.includes("@pulumi/aws"))).toEqual([]);
  });

  test("on AWS is closed to the public, and kept by a destroy", async () => {
    const stack = await install({
      storage: { ...minimal.storage, endpoint: undefined, region: "eu-west-1", create: true },
    });

    expect(stack.resources("Bucket")).toMatchObject([
      { inputs: { bucket: "code", region: "eu-west-1", forceDestroy: false }, opts: { retainOnDelete: true } },
    ]);
    expect(stack.all("BucketPublicAccessBlock")).toMatchObject([
      { blockPublicAcls: true, blockPublicPolicy: true, ignorePublicAcls: true, restrictPublicBuckets: true },
    ]);
    expect(containerOf(stack).env).toContainEqual({ name: "S3_ENDPOINT", value: "s3.eu-west-1.amazonaws.com" });
  });

  test("kaniko-s3-scheme: elsewhere is made in path style, by a provider that asks AWS nothing", async () => {
    const stack = await install({ storage: { ...minimal.storage, create: true }, onDelete: "delete" });
    const [provider] = stack.all("aws");

    expect(provider).toMatchObject({
      endpoints: '[{"s3":"https://s3.example.com","s3control":"https://s3.example.com"}]',
      s3UsePathStyle: "true",
      skipCredentialsValidation: "true",
      skipRequestingAccountId: "true",
      skipMetadataApiCheck: "true",
    });
    expect(revealed(provider.secretKey)).toBe("secret-hush");
    expect(stack.resources("Bucket")).toMatchObject([
      {
        provider: expect.stringContaining("pulumi:providers:aws"),
        inputs: { forceDestroy: true },
        opts: { retainOnDelete: false },
      },
    ]);
  });
});
