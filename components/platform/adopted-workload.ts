// The takeover of a Deployment and its Service. Our selector, ports and variable names are guesses, and a running
// installation is the truth: so they stay as they are, unless the program sets them.
import type * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { isSecretKeyRef, type Credential } from "./credentials";
import { entriesAt, itemsAt, resolve, type Edit, type PathSegment } from "./edits";
import type { TakeoverContext, TakeoverRules } from "./takeover";
import { databaseObjection, readVariables, valueOfSecret } from "./variables";

type Deployment = k8s.types.output.apps.v1.Deployment;
type Service = k8s.types.output.core.v1.Service;
type Container = k8s.types.output.core.v1.Container;

/** All that the program itself says of a workload, without our defaults. */
export interface ProgramSettings {
  /** The container that we would make, to find the live one by. */
  containerName: string;
  image?: string;
  ports: { main?: number; metrics?: number; health?: number };
  /** Each variable as the container gets it, with its value or the Secret that holds that. */
  variables: { entry: { name: string }; source: Credential }[];
  /** The variable that holds the connection string. */
  databaseVariable?: string;
  pullSecrets: string[];
  resources?: object;
  runAsUser?: number;
  lifecycle?: object;
  /** Fields of the pod's spec. */
  pod: Record<string, unknown>;
  podAnnotations: Record<string, pulumi.Input<string>>;
}

const POD = ["spec", "template", "spec"];

export function mainContainer<C extends Pick<Container, "name" | "image">>(
  { spec }: { spec: { template: { spec: { containers: C[] } } } },
  ourName: string,
): C {
  const { containers } = spec.template.spec;
  return (
    containers.find(({ name }) => name === ourName) ??
    containers.find(({ image }) => image.includes("sless")) ??
    containers[0]!
  );
}

/** The port of the API or of the console's pages: by its name, or else the first that is not known to be another. */
function mainPort<P extends { name?: string }>(ports: P[] = []): P | undefined {
  return (
    ports.find(({ name }) => name === "api" || name === "http") ??
    ports.find(({ name = "" }) => !/metrics|health|probe/.test(name))
  );
}

function portEdits(
  { ports = [], ...container }: Container,
  at: PathSegment[],
  stated: ProgramSettings["ports"],
): Edit[] {
  const move = (live: Container["ports"][number] | undefined, name: string, port: number | undefined): Edit[] => {
    if (port === undefined) return [];
    if (live) return [{ path: [...at, "ports", ports.indexOf(live), "containerPort"], value: port }];
    return [{ path: [...at, "ports", { name }], value: { name, containerPort: port, protocol: "TCP" } }];
  };
  const probes = (["startupProbe", "livenessProbe", "readinessProbe"] as const).flatMap((probe) =>
    (["httpGet", "tcpSocket"] as const).filter((way) => container[probe]?.[way]).map((way) => [probe, way, "port"]),
  );
  return [
    ...move(mainPort(ports), "http", stated.main),
    ...move(
      ports.find(({ name }) => name === "metrics"),
      "metrics",
      stated.metrics,
    ),
    ...(stated.health ? probes.map((path) => ({ path: [...at, ...path], value: stated.health })) : []),
  ];
}

async function valueOf(source: Credential, { cluster }: TakeoverContext): Promise<string | undefined> {
  return isSecretKeyRef(source) ? valueOfSecret(cluster, source) : (await resolve(source)).value;
}

async function variableEdits(
  container: Container,
  at: PathSegment[],
  stated: ProgramSettings,
  context: TakeoverContext,
): Promise<Edit[]> {
  const live = await readVariables(context.cluster, container);
  const edits = stated.variables.map(async ({ entry, source }) => {
    const { name } = entry;
    const value = await valueOf(source, context);
    let note = `~ variable ${name}: gets ${value === undefined ? "a value that is not known yet" : "ANOTHER VALUE"}`;
    if (!live.has(name)) note = `+ variable ${name}: new, so the image may not read it`;
    else if (value !== undefined && value === live.get(name)) {
      note = "valueFrom" in entry ? `~ variable ${name}: the same value, from the program's Secret` : "";
    }
    return { path: [...at, "env", { name }], value: entry, removable: true, note };
  });
  return Promise.all(edits);
}

async function deploymentEdits(live: Deployment, stated: ProgramSettings, context: TakeoverContext): Promise<Edit[]> {
  const container = mainContainer(live, stated.containerName);
  const at = [...POD, "containers", { name: container.name }];
  const { image, resources, runAsUser, lifecycle } = stated;
  const edits = [
    { path: [...at, "image"], value: image },
    { path: [...at, "resources"], value: resources },
    ...entriesAt([...at, "securityContext"], runAsUser ? { runAsUser, runAsNonRoot: true } : {}),
    ...entriesAt([...at, "lifecycle"], { ...lifecycle }),
    ...portEdits(container, at, stated.ports),
    ...(await variableEdits(container, at, stated, context)),
    ...itemsAt(
      [...POD, "imagePullSecrets"],
      stated.pullSecrets.map((name) => ({ name })),
    ),
    ...entriesAt(POD, stated.pod),
    ...entriesAt(["spec", "template", "metadata", "annotations"], stated.podAnnotations),
  ];
  return edits.filter(({ value }) => value !== undefined);
}

/** The Service that we would make. */
interface OurService {
  name: string;
  selector: object;
  port: number;
}

/** Either of the two objects may be missing from the cluster. */
function serviceEdits(
  live: Service | undefined,
  deployment: Deployment | undefined,
  stated: ProgramSettings,
  ours: OurService,
): Edit[] {
  const index = live ? Math.max(0, live.spec.ports.indexOf(mainPort(live.spec.ports)!)) : 0;
  const target = (value: number): Edit => ({ path: ["spec", "ports", index, "targetPort"], value });
  if (live && deployment) return stated.ports.main ? [target(stated.ports.main)] : [];
  if (live) return [{ path: ["spec", "selector"], value: ours.selector }, target(ours.port)];
  if (!deployment) return [];
  const livePort = mainPort(mainContainer(deployment, stated.containerName).ports)?.containerPort;
  return [
    {
      path: ["spec", "selector"],
      value: deployment.spec.selector.matchLabels ?? deployment.spec.template.metadata.labels,
    },
    target(stated.ports.main ?? livePort ?? ours.port),
  ];
}

export const deploymentTakeover = (stated: ProgramSettings): TakeoverRules<Deployment> => ({
  edits: (live, context) => (live ? deploymentEdits(live, stated, context) : []),
  async objection(live, context) {
    const database = stated.variables.find(({ entry }) => entry.name === stated.databaseVariable);
    if (!database) return undefined;
    const variables = await readVariables(context.cluster, mainContainer(live, stated.containerName));
    return databaseObjection(variables, database.entry.name, await valueOf(database.source, context));
  },
});

export const serviceTakeover = (stated: ProgramSettings, ours: OurService): TakeoverRules<Service> => ({
  edits: (live, context) => serviceEdits(live, context.adopted("Deployment", ours.name), stated, ours),
});

export const portOf = (service: Service): number => (mainPort(service.spec.ports) ?? service.spec.ports[0]!).port;
