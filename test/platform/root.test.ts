import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { root } from "../support/project";
import { configure, rootProject } from "./support";

const read = (...path: string[]) => readFileSync(join(...path), "utf8");

const noCredentials = {
  host: "sless.example.com",
  registryHost: "registry.example.com",
  registryExistingSecret: true,
  storageRegion: "eu-central-1",
  storageBucket: "code",
  storageAccessKeyFrom: "s3/id",
  storageSecretKeyFrom: "s3/secret",
  routingTlsSecret: "certificate",
};

test("every config key has a type, a default and a description, and the program reads it", () => {
  const { config } = parse(read(root, "Pulumi.yaml"));
  const program = read(root, "examples/platform/index.ts");
  const readKeys = [...program.matchAll(/(text|number|flag|list|secret|credential|pairs)\("(\w+)"/g)].flatMap(
    ([, how, key]) => (how === "credential" ? [key, `${key}From`] : [key]),
  );

  expect(Object.keys(config).sort()).toEqual(readKeys.sort());
  for (const key of Object.values<object>(config)) {
    expect(Object.keys(key)).toEqual(expect.arrayContaining(["type", "default", "description"]));
  }
});

test("the program compiles, and its preview reports all that is missing or contradictory at once", async () => {
  const project = await rootProject("test-faults", { PULUMI_NODEJS_TRANSPILE_ONLY: "false" });
  onTestFinished(project.remove);
  await configure(
    project,
    {
      databaseFrom: "postgres/dsn",
      storageEndpoint: "http://s3.example.com",
      routingGateway: "gateways/public",
      routingIssuer: "letsencrypt",
      routingTimeoutSec: 60,
      operatorImage: "naeel/sless-operator:latest",
      "operatorVariableNames[0]": "database",
      console: true,
    },
    { database: "postgres://sless:hush@db/sless" },
  );

  const printed = await project.fails("preview");

  expect([...printed.matchAll(/^ {6}([\w.]+): /gm)].map(([, property]) => property).sort()).toEqual([
    "console.token",
    "database.value",
    "host",
    "operator.image",
    "operator.variableNames.database",
    "registry.host",
    "registry.password",
    "registry.username",
    "routing.issuer",
    "routing.timeoutSec",
    "storage.accessKey",
    "storage.bucket",
    "storage.endpoint",
    "storage.secretKey",
  ]);
  expect(printed).not.toMatch(/hush|^\s+at /m);
});

test("a misspelt key is refused, and a password in plain text gets a warning that does not quote it", async () => {
  const project = await rootProject("test-keys");
  onTestFinished(project.remove);
  const plain = { onDelet: "delete", StorageRegion: "eu", registryPassword: "hush", "sless:namespace": "shop" };
  await configure(project, plain, { database: "postgres://sless:hush@db/sless", consoleToken: "hush" });

  const printed = await project.fails("preview");

  expect(printed).toContain("There is no config key called StorageRegion or onDelet.");
  expect(new Set(printed.match(/\w+(?= is in plain text)/g))).toEqual(new Set(["registryPassword"]));
  expect(printed).not.toMatch(/hush|^\s+at /m);
});

test("preview checks a secret without quoting it, and warns of what an allowed old image breaks", async () => {
  const project = await rootProject("test-secret-fault");
  onTestFinished(project.remove);
  await configure(
    project,
    {
      ...noCredentials,
      "kubernetes:renderYamlToDirectory": join(project.scratch, "rendered"),
      operatorImage: "naeel/sless-operator:v0.1.49",
      operatorAllowUnsupportedImage: true,
    },
    { database: "mysql://sless:hush@db/sless" },
  );

  const printed = await project.fails("preview");

  expect(printed).toMatch(/database cannot be used as given:\s+the value: must be a postgres:/);
  expect(printed).toMatch(/warning: with \S+v0\.1\.49,\s+- services ignore their entrypoint/);
  expect(printed).not.toMatch(/hush|^\s+at /m);
});

test("renders plain YAML with no cluster, and no Secret in it when every credential is an existing one", async () => {
  const project = await rootProject("test-render");
  onTestFinished(project.remove);
  const dir = join(project.scratch, "rendered");
  await configure(project, {
    "kubernetes:renderYamlToDirectory": dir,
    ...noCredentials,
    databaseFrom: "postgres/dsn",
    operatorApiPort: 8000,
    "operatorVariableNames[0]": "database=DATABASE_URL",
    console: true,
    consoleTokenFrom: "console/token",
    consolePort: 3000,
    "consoleVariableNames[0]": "token=API_TOKEN",
    "routingConsoleAnnotations[0]": "nginx.ingress.kubernetes.io/auth-url=https://login.example.com/?app=sless",
    "tenants[0]": "shop",
    "tenantSubjects[0]": "ada@example.com",
    "operatorTolerations[0]": "pool=system:NoSchedule",
    "operatorTolerations[1]": "spot",
    "operatorNodeSelector[0]": "pool=system",
  });

  await project.run("up", "--yes");

  const files = readdirSync(dir, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".yaml"));
  const objects = files.map((file) => parse(read(dir, file)));
  expect(objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`).sort()).toEqual([
    "ClusterRole sless-operator",
    "ClusterRoleBinding sless-operator",
    "CustomResourceDefinition functionjobs.sless.kube5s.ru",
    "CustomResourceDefinition functions.sless.kube5s.ru",
    "CustomResourceDefinition services.sless.kube5s.ru",
    "CustomResourceDefinition triggers.sless.kube5s.ru",
    "Deployment sless-funcs-service",
    "Deployment sless-operator",
    "Ingress sless-funcs-ingress",
    "Ingress sless-operator",
    "Namespace shop",
    "Namespace sless",
    "Namespace sless-b5fc85e55755f9e0",
    "Namespace sless-fn-shop",
    "Namespace sless-fn-sless-b5fc85e55755f9e0",
    "NetworkPolicy sless-isolation",
    "NetworkPolicy sless-isolation",
    "Role sless-operator",
    "RoleBinding sless-operator",
    "Service sless-funcs-service",
    "Service sless-operator",
    "ServiceAccount sless-operator",
  ]);
  const find = (kind: string, name: string) => objects.find((one) => one.kind === kind && one.metadata.name === name);
  const specOf = (kind: string, name = "sless-operator") => find(kind, name).spec;
  expect(
    specOf("CustomResourceDefinition", "functions.sless.kube5s.ru").versions[0].schema.openAPIV3Schema.properties.spec,
  ).toEqual({
    type: "object",
    "x-kubernetes-preserve-unknown-fields": true,
  });
  expect(specOf("Ingress").rules[0].http.paths[0].backend.service).toEqual({
    name: "sless-operator",
    port: { number: 8000 },
  });
  expect(specOf("Deployment").template.spec.containers[0].env).toEqual(
    expect.arrayContaining([
      { name: "DATABASE_URL", valueFrom: { secretKeyRef: { name: "postgres", key: "dsn" } } },
      { name: "S3_ENDPOINT", value: "s3.eu-central-1.amazonaws.com" },
    ]),
  );
  expect(specOf("Deployment").template.spec).toMatchObject({
    nodeSelector: { pool: "system" },
    tolerations: [
      { key: "pool", operator: "Equal", value: "system", effect: "NoSchedule" },
      { key: "spot", operator: "Exists" },
    ],
  });
  expect(specOf("Deployment", "sless-funcs-service").template.spec.containers[0]).toMatchObject({
    ports: [{ containerPort: 3000 }],
    env: [{ name: "SLESS_OPERATOR_URL" }, { name: "API_TOKEN" }],
  });
  expect(find("Ingress", "sless-funcs-ingress").metadata.annotations).toMatchObject({
    "nginx.ingress.kubernetes.io/auth-url": "https://login.example.com/?app=sless",
  });
});
