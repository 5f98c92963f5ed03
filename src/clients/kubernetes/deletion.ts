// What a destroy looks at, around the deletion of an object that holds others. It only reads.
import { setTimeout as sleep } from "node:timers/promises";
import { Problem } from "../../base/problem";
import { pathOf, type Cluster, type Condition, type KubernetesObject } from "./cluster";
import { crdPath, FINALIZER_ADVICE, listObjects, slessObjects, type SlessObject } from "./sless";

/** On a CRD that its stack would delete. A guard also goes when `onDelete` is set back, and must then let that be. */
export const DELETABLE = "pulumi-sless/deleted-by-destroy";

const POLL_MS = 500;

interface Crd extends KubernetesObject {
  spec: { group: string; names: { plural: string }; versions: { name: string; served: boolean }[] };
}

export async function refuseCrdInUse(cluster: Cluster, name: string): Promise<void> {
  const crd = await cluster.get<Crd>(crdPath(name));
  if (!crd?.metadata.annotations?.[DELETABLE]) return;
  const { group, names, versions } = crd.spec;
  const version = versions.find(({ served }) => served)?.name;
  const objects = await cluster.list<SlessObject>(`/apis/${group}/${version}/${names.plural}`);
  if (objects.length === 0) return;
  throw new Problem(`it is not deleted, because that would delete its objects:${listObjects(objects)}`, {
    next: 'Run `pulumi up` to have the operator back. Then delete them, or set onDelete to "retain", and try again.',
  });
}

export async function awaitNamespaceGone(cluster: Cluster, name: string, timeoutSec: number): Promise<void> {
  const deadline = Date.now() + timeoutSec * 1000;
  const path = pathOf({ apiVersion: "v1", kind: "Namespace", name });
  for (;;) {
    const namespace = await cluster.get<KubernetesObject & { status: { conditions?: Condition[] } }>(path);
    // One that is not being deleted was kept.
    if (!namespace?.metadata.deletionTimestamp) return;
    if (Date.now() > deadline) {
      const held = (await slessObjects(cluster)).filter(({ metadata }) => metadata.namespace === name);
      const obstacles = namespace.status.conditions?.filter(({ status }) => status === "True") ?? [];
      throw new Problem(`it is still there ${timeoutSec}s after its deletion began.${listObjects(held)}`, {
        said: obstacles.map(({ message }) => message).join("\n"),
        next: `${held.length > 0 ? FINALIZER_ADVICE : "Remove what holds it."}\nThen run the same command again.`,
      });
    }
    await sleep(POLL_MS);
  }
}
