import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "./kubernetes";

export const POD_ADDRESS = "192.0.2.10";

/**
 * Plays the scheduler and the kubelet for the namespace `sless`, by writing statuses; no container runs. A pod becomes
 * ready if the Secrets that it names are there, and its image's tag is not `*-broken`. With `routes`, it also plays the
 * ingress and gateway controllers, which look at each route once.
 */
export function playNode(cluster: Cluster, { routes = true } = {}) {
  const core = "/api/v1/namespaces/sless";

  async function obstacle({ imagePullSecrets = [], containers: [container] }: any) {
    const secrets = new Map((await cluster.list(`${core}/secrets`)).map(({ metadata, data }) => [metadata.name, data]));
    const references = container.env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef ?? []);
    if (!imagePullSecrets.some(({ name }) => secrets.has(name))) return "ImagePullBackOff";
    if (!references.every(({ name, key }) => secrets.get(name)?.[key])) return "CreateContainerConfigError";
    return container.image.endsWith("-broken") ? "CrashLoopBackOff" : undefined;
  }

  async function podStatus({ spec }: any) {
    const reason = await obstacle(spec);
    const { name, image } = spec.containers[0];
    return {
      phase: "Running",
      podIP: POD_ADDRESS,
      podIPs: [{ ip: POD_ADDRESS }],
      conditions: ["Initialized", "Ready"].map((type) => ({
        type,
        status: reason && type === "Ready" ? "False" : "True",
      })),
      containerStatuses: [
        {
          name,
          image,
          imageID: "",
          restartCount: 0,
          ready: !reason,
          state: reason ? { waiting: { reason } } : { running: {} },
        },
      ],
    };
  }

  /** A pod gets into Endpoints only once it is on a node, and then it goes only when that node confirms. */
  async function scheduleAndReap() {
    for (const { metadata, spec } of await cluster.list(`${core}/pods`)) {
      const path = `${core}/pods/${metadata.name}`;
      if (metadata.deletionTimestamp) await cluster.request("DELETE", `${path}?gracePeriodSeconds=0`);
      else if (!spec.nodeName) {
        await cluster.request("POST", `${path}/binding`, {
          metadata: { name: metadata.name },
          target: { name: "pretend" },
        });
      }
    }
  }

  /** Gives each object at `path` its status, once. */
  async function report(path: string, field: string, statusOf: (object: any) => unknown) {
    for (const object of (await cluster.request("GET", path)).data.items ?? []) {
      if (Object.keys(object.status?.[field] ?? {}).length > 0) continue;
      await cluster.request("PATCH", `${path}/${object.metadata.name}/status`, { status: await statusOf(object) });
    }
  }

  async function acceptRoutes() {
    await report("/apis/networking.k8s.io/v1/namespaces/sless/ingresses", "loadBalancer", () => ({
      loadBalancer: { ingress: [{ ip: "192.0.2.1" }] },
    }));
    await report("/apis/gateway.networking.k8s.io/v1/namespaces/sless/httproutes", "parents", acceptedStatus);
  }

  let playing = true;
  const loop = (async () => {
    while (playing) {
      await scheduleAndReap();
      await report(`${core}/pods`, "containerStatuses", podStatus);
      if (routes) await acceptRoutes();
      await sleep(400);
    }
  })();
  return { stop: () => ((playing = false), loop) };
}

function acceptedStatus({ metadata, spec }: any) {
  const holds = {
    status: "True",
    message: "",
    observedGeneration: metadata.generation,
    lastTransitionTime: new Date(),
  };
  const conditions = ["ResolvedRefs", "Accepted"].map((type) => ({ type, reason: type, ...holds }));
  return { parents: [{ parentRef: spec.parentRefs[0], controllerName: "example.com/gateway", conditions }] };
}
