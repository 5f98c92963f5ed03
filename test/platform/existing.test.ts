// A cluster on which sless was installed by hand. One API server and one story.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startCluster, type Cluster } from "../support/kubernetes";
import { playNode } from "../support/kubernetes-node";
import { createProject, type Project } from "../support/project";
import { asOneStory } from "../support/story";
import { until } from "../support/until";
import { platformProgram } from "./support";

const MANIFEST = join(__dirname, "hand-kept.yaml");
const CORE = "/api/v1/namespaces/sless";
const OPERATOR = "/apis/apps/v1/namespaces/sless/deployments/sless-operator";

let cluster: Cluster;
let node: ReturnType<typeof playNode>;

asOneStory();
beforeAll(async () => {
  cluster = await startCluster();
  node = playNode(cluster);
  await cluster.kubectl("apply", "-f", MANIFEST);
  await until(async () => (await cluster.get(OPERATOR)).status.availableReplicas);
});
afterAll(async () => {
  await node?.stop();
  await cluster?.stop();
});

async function stackOf(program: string, KUBECONFIG = cluster.kubeconfig) {
  const project = await createProject({ program, env: { KUBECONFIG } });
  onTestFinished(project.remove);
  return project;
}

/** Changes with any write to the manifest's objects, and with any new object that has our label. */
const snapshot = () =>
  Promise.all([
    cluster.kubectl("get", "-f", MANIFEST, "-o", "jsonpath={.items[*].metadata.resourceVersion}"),
    cluster.kubectl(
      "get",
      "ns,crd,clusterrole,role,secret",
      "-A",
      "-l",
      "app.kubernetes.io/part-of=sless",
      "-o",
      "name",
    ),
  ]);
const listed = (printed: string) => [...printed.matchAll(/^\s+- (\w+ \S+)$/gm)].map(([, title]) => title).sort();
const objectsOf = (project: Project) => (project.checkpoint().resources ?? []).filter(({ inputs }) => inputs?.kind);

describe("a hand-kept cluster", () => {
  test("up names every object that it would write over, once, and writes nothing", async () => {
    const before = await snapshot();
    const project = await stackOf(`${platformProgram()} platform.tenant("shop");`);

    const printed = await project.fails("up", "--yes", "--skip-preview");

    expect(listed(printed)).toEqual([
      "ClusterRole sless-operator",
      "ClusterRoleBinding sless-operator",
      "CustomResourceDefinition functions.sless.kube5s.ru",
      "Deployment sless/sless-operator",
      "Ingress sless/sless-operator",
      "Namespace shop",
      "Namespace sless",
      "Secret sless/sless-registry-auth",
      "Service sless/sless-operator",
      "ServiceAccount sless/sless-operator",
    ]);
    expect(printed).not.toMatch(/^\s+at /m);
    expect(objectsOf(project)).toEqual([]);
    expect(await snapshot()).toEqual(before);
  });

  test("an explicit provider's cluster is the one that is read, and what is declared to exist is exempt", async () => {
    const kubeconfig = { ...JSON.parse(readFileSync(cluster.kubeconfig, "utf8")), "current-context": "elsewhere" };
    const provider = `new k8s.Provider("prod", { kubeconfig: pulumi.secret(${JSON.stringify(JSON.stringify(kubeconfig))}), context: "test" })`;
    const exists = { createNamespace: false, installCrds: false, registry: { host: "naeel", existingSecret: true } };
    const project = await stackOf(platformProgram(exists, `{ providers: [${provider}] }`), "/dev/null");

    expect(listed(await project.fails("preview")).map((title) => title.split(" ")[0])).toEqual([
      "ClusterRole",
      "ClusterRoleBinding",
      "Deployment",
      "Ingress",
      "Service",
      "ServiceAccount",
    ]);
  });

  test("a cluster that cannot be read is not taken for an empty one", async () => {
    // This account may write, which is all that the plugin needs to do the damage.
    await cluster.kubectl("create", "clusterrole", "blind", "--verb=create,patch", "--resource=namespaces");
    await cluster.kubectl("create", "clusterrolebinding", "blind", "--clusterrole=blind", "--user=blind");
    const kubeconfig = JSON.parse(readFileSync(cluster.kubeconfig, "utf8"));
    kubeconfig.users[0].user.as = "blind";
    const before = await snapshot();
    const project = await stackOf(platformProgram(), "/dev/null");
    await project.run("config", "set", "--secret", "kubernetes:kubeconfig", JSON.stringify(kubeconfig));

    const printed = await project.fails("up", "--yes", "--skip-preview");

    expect(printed).toMatch(/cannot tell what is in its cluster: \S+ answered 403.*User "blind" cannot get/s);
    expect(await snapshot()).toEqual(before);
  });

  test("a preview goes on, unverified, while the cluster is yet to be made", async () => {
    const kubeconfig = `new k8s.core.v1.ConfigMap("cluster", {}).id`;
    const provider = `new k8s.Provider("new", { kubeconfig: ${kubeconfig} })`;
    const project = await stackOf(platformProgram({}, `{ provider: ${provider}, ignoreChanges: ["operator.image"] }`));

    const printed = await project.run("preview");

    expect(printed).toMatch(/provider's kubeconfig is not known yet\.\s+This preview is unverified/);
    expect(printed).toContain("ignoreChanges has no effect on a Platform");
  });

  test("a stack that failed half-way is told how to forget what it wrote over, and then destroys nothing", async () => {
    // What 0.1.0 had done by the time that it failed on the Deployment.
    const project = await stackOf(`
      const parent = new pulumi.ComponentResource("sless:platform:Platform", "sless");
      const metadata = { name: "sless", labels: { "app.kubernetes.io/part-of": "sless" } };
      new (require("@pulumi/kubernetes").core.v1.Namespace)("sless", { metadata }, { parent });`);
    await project.up();
    project.setProgram(platformProgram());

    const printed = await project.fails("up", "--yes", "--skip-preview");
    const [command] = /pulumi state delete .*/.exec(printed)!;
    expect(objectsOf(project)).toHaveLength(1);
    await execa(`${command} --yes`, { shell: true, cwd: project.dir, env: project.env });
    await project.destroy();

    expect((await cluster.get(CORE)).metadata.deletionTimestamp).toBeUndefined();
    expect(await cluster.exists(`${CORE}/configmaps/wiki`)).toBe(true);
  });

  test("destroy keeps a namespace that has our label but that it did not create, and deletes one that it did", async () => {
    await cluster.kubectl("create", "namespace", "by-hand");
    await cluster.kubectl("label", "namespace", "by-hand", "app.kubernetes.io/part-of=sless");
    const project = await stackOf(`
      const { Tenant } = require("pulumi-sless/platform");
      for (const name of ["by-hand", "by-us"]) new Tenant(name, { name, onDelete: "delete" });`);

    await project.up();
    const printed = await project.up("--expect-no-changes");
    await project.destroy();

    expect(printed).toContain("Nothing shows that this stack created Namespace by-hand, so a destroy keeps it.");
    expect(printed).not.toContain("Namespace by-us,");
    expect((await cluster.get("/api/v1/namespaces/by-hand")).status.phase).toBe("Active");
    expect(await cluster.exists("/api/v1/namespaces/by-us")).toBe(false);
  });

  test("a rename is refused without an alias, and changes nothing with one", async () => {
    const tenant = (name: string, opts = "{}") => `
      const viewers = [{ kind: "User", name: "vera" }];
      new (require("pulumi-sless/platform").Tenant)("${name}", { name: "renamed", viewers }, ${opts});`;
    const project = await stackOf(tenant("old"));
    await project.up();

    project.setProgram(tenant("new"));
    expect(await project.fails("preview")).toMatch(/under another name.*- Role renamed\/sless-viewer.*aliases/s);
    project.setProgram(tenant("new", `{ aliases: [{ name: "old" }] }`));
    await project.run("preview", "--expect-no-changes");
  });
});
