// What the cluster's contents change in an object's arguments and options, once the check has passed.
import * as pulumi from "@pulumi/pulumi";
import { titleOf, type FieldSet } from "../../src/clients/kubernetes/cluster";
import { DELETABLE } from "../../src/clients/kubernetes/deletion";
import { explain } from "../../src/base/redact";
import { valueAt } from "./edits";
import { DeleteGuard } from "./guard";
import { NAMESPACE_TIMEOUT_SEC } from "./objects";
import { deletesOthersWithIt, ORIGIN, originOf, type ObjectWhereabouts } from "./ownership";
import * as takeover from "./takeover";

export interface DeclaredObject extends ObjectWhereabouts {
  args: pulumi.Inputs;
  opts: pulumi.CustomResourceOptions;
  takeover?: takeover.TakeoverRules<unknown>;
  usedBy?: string;
  optional?: { construct(): void; isWanted(found: Partial<ObjectWhereabouts>): unknown };
  isLeftAlone?: boolean;
  resource?: pulumi.CustomResource;
  waitsFor?: pulumi.Resource;
}

type Annotations = Record<string, string | undefined>;

/** On a Deployment: when it was last changed by hand. A new value makes an update, which undoes that change. */
const HAND_EDIT = "pulumi-sless/reverted-edit";

/** `adopted` is all that the installation takes over. */
function servesTakeover(object: DeclaredObject, adopted: DeclaredObject[]): boolean {
  const address = { ...object, name: object.name ?? object.usedBy };
  return object.isAdopted || adopted.some((workload) => takeover.isNeededBy(workload, address));
}

function isGuarded(object: DeclaredObject, adopted: DeclaredObject[]): boolean {
  if (!object.connection || !deletesOthersWithIt(object) || object.opts.retainOnDelete) return false;
  return originOf(object).isOurs && !servesTakeover(object, adopted);
}

/** For a namespace or a CRD that a destroy would delete. A namespace must be made to depend on its guard. */
export function guardOf(object: DeclaredObject, adopted: DeclaredObject[]): pulumi.Resource | undefined {
  if (!isGuarded(object, adopted)) return undefined;
  const { settings, cluster } = object.connection!;
  const guarded = object.kind === "Namespace" ? "Namespace" : "CustomResourceDefinition";
  const dependsOn = [object.provider ?? [], guarded === "Namespace" ? [] : object.resource!].flat();
  const { kubeconfig, context } = settings;
  const target = { kubeconfig, context, cluster: settings.cluster, server: cluster.server };
  return new DeleteGuard(
    object.logicalName,
    { ...target, guarded, name: object.name!, timeoutSec: NAMESPACE_TIMEOUT_SEC },
    { parent: object.opts.parent, dependsOn },
  );
}

function originMarks(object: DeclaredObject, adopted: DeclaredObject[]): Annotations {
  if (!isGuarded(object, adopted)) return { [ORIGIN]: originOf(object).mark };
  // The guard does the waiting for a namespace, since it can say what holds one.
  return { [ORIGIN]: "created", [object.kind === "Namespace" ? "pulumi.com/skipAwait" : DELETABLE]: "true" };
}

/** Whether a writer's fields include one that `stated` has too. */
function overlaps(fields: FieldSet, stated: unknown): boolean {
  if (stated === undefined) return false;
  const children = Object.entries(fields).filter(([key]) => key !== ".");
  if (children.length === 0 || pulumi.Output.isInstance(stated)) return true;
  return children.some(([key, inner]) => {
    const step = key.startsWith("k:") ? (JSON.parse(key.slice(2)) as object) : key.slice(2);
    return overlaps(inner, valueAt(stated, [step]));
  });
}

/** After `kubectl set image`, the field is kubectl's: Pulumi would not notice, and its next change would conflict. */
function handEditMarks({ live, savedAs, resource, ...address }: DeclaredObject, stated: pulumi.Inputs): Annotations {
  if (!live || !savedAs || address.kind !== "Deployment") return {};
  const reverted = live.metadata.annotations?.[HAND_EDIT];
  const edit = live.metadata.managedFields
    ?.filter(({ manager, subresource }) => !manager.startsWith("pulumi") && !subresource)
    .findLast(({ fieldsV1 }) => fieldsV1?.["f:spec"] && overlaps(fieldsV1["f:spec"], stated.spec));
  const time = edit?.time ?? reverted;
  if (edit && time !== reverted) {
    const advice = "`up` puts the program's values back: to keep the change, make it in the program.";
    void pulumi.log.warn(`${edit.manager} changed ${titleOf(address)} at ${time}. ${advice}`, resource);
  }
  return time ? { [HAND_EDIT]: time, "pulumi.com/patchForce": "true" } : {};
}

function annotate(props: pulumi.Inputs, marks: Annotations): pulumi.Inputs {
  if (!Object.values(marks).some(Boolean)) return props;
  const metadata = pulumi
    .output(props.metadata)
    .apply((own) => ({ ...own, annotations: { ...own.annotations, ...marks } }));
  return { ...props, metadata };
}

async function adopt(object: DeclaredObject, context: takeover.TakeoverContext): Promise<pulumi.Inputs> {
  const live = object.live!;
  const edits = (await object.takeover?.edits(live, context)) ?? takeover.replaceFields(object.args);
  const marks = deletesOthersWithIt(object)
    ? { [ORIGIN]: "found" }
    : handEditMarks(object, takeover.applyEdits({}, edits));
  const props = annotate(takeover.adoptedArguments(live, edits), marks);
  if (object.savedAs && takeover.wasAdopted(live)) return props;

  // A line about a resource waits for its URN, which waits for this.
  void pulumi.log.info(await takeover.describeTakeover(object, live, edits), object.resource);
  if (!pulumi.runtime.isDryRun()) await takeover.claimFields(context.cluster, object, live);
  // The plugin's trial run in a preview comes before that claim, and the server would refuse a variable that moves.
  else if (object.kind === "Deployment") props.spec = pulumi.output(pulumi.unknown);
  return props;
}

async function propsOf(
  object: DeclaredObject,
  given: pulumi.Inputs,
  adopted: DeclaredObject[],
  context: takeover.TakeoverContext,
): Promise<pulumi.Inputs> {
  if (object.isAdopted) return adopt(object, context);
  const edits = (await object.takeover?.edits(undefined, context)) ?? [];
  const props = edits.length > 0 ? { ...given, ...takeover.applyEdits(object.args, edits) } : given;
  return annotate(
    props,
    deletesOthersWithIt(object) ? originMarks(object, adopted) : handEditMarks(object, object.args),
  );
}

/** `found` is absent if the object was not looked up. */
export async function adjust(
  object: DeclaredObject,
  { props, opts }: pulumi.ResourceTransformArgs,
  adopted: DeclaredObject[],
  context: takeover.TakeoverContext | undefined,
): Promise<pulumi.ResourceTransformResult | undefined> {
  let isKept = servesTakeover(object, adopted);
  if (context && deletesOthersWithIt(object) && !isKept && !opts.retainOnDelete && !originOf(object).isOurs) {
    isKept = true;
    void pulumi.log.warn(
      `Nothing shows that this stack created ${titleOf(object)}, so a destroy keeps it.`,
      object.resource,
    );
  }
  const adjusted = context
    ? await propsOf(object, props, adopted, context).catch((error: unknown) => {
        throw new pulumi.RunError(`${titleOf(object)} was not written: ${explain(error)}`);
      })
    : props;
  if (adjusted === props && !isKept) return undefined;
  return { props: adjusted, opts: isKept ? { ...opts, retainOnDelete: true } : opts };
}
