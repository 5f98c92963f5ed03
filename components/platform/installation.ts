// The Kubernetes plugin "creates" an object that already exists by applying ours over it, and a destroy then deletes it.
// On a cluster where sless was installed by other means, that deletes the production namespace. So every object is
// declared through here, and none is written until all of them have been looked up in the cluster.
import * as pulumi from "@pulumi/pulumi";
import { asPromise, hasAliases } from "../../providers/core/engine";
import { type Address, type Cluster, Objection } from "../../src/clients/kubernetes/cluster";
import { hasOurLabel } from "../../src/clients/kubernetes/sless";
import { explain } from "../../src/base/redact";
import { adjust, guardOf, type DeclaredObject } from "./adjust";
import { isChildOf, ObjectFinder } from "./finder";
import * as ownership from "./ownership";
import { isMocked, type ProviderSettings, settingForOverwrite } from "./provider";
import { wasAdopted, type TakeoverContext, type TakeoverRules } from "./takeover";

export type ResourceClass<A, R> = new (name: string, args: A, opts: pulumi.CustomResourceOptions) => R;

export interface DeclareOptions extends pulumi.CustomResourceOptions {
  takeover?: TakeoverRules<unknown>;
  /** For an object with no fixed name: the Deployment that uses it. */
  usedBy?: string;
}

/** Objects that pass or are refused together: all that the program has declared when the check begins. */
interface Batch {
  objects: DeclaredObject[];
  inspections: (() => Promise<void>)[];
  check?: Promise<void>;
}

/** Once the program's own code has returned, Pulumi prints the stack of any error, a `RunError` too. */
export const plainError = (message: string): Error => Object.assign(new pulumi.RunError(message), { stack: message });

/** What one `Platform`, or one part that is used alone, puts in a cluster. */
export class Installation {
  /** The outermost component. What it depends on may be what makes the cluster, so no check begins before it is ready. */
  root!: pulumi.Resource;

  private readonly finder = new ObjectFinder();
  private readonly adopted: DeclaredObject[] = [];
  private batch: Batch = { objects: [], inspections: [] };
  /** Whether the stack has any of the installation's own objects, or is making them. */
  private isKnown = false;

  constructor(
    private readonly title: string,
    readonly adopt: boolean,
  ) {}

  /** `opts`, such that the resource waits for the check of all that is declared so far. */
  afterCheck(opts: pulumi.CustomResourceOptions): pulumi.CustomResourceOptions {
    if (isMocked()) return opts;
    return { ...opts, dependsOn: this.checked().then(() => opts.dependsOn ?? []) as Promise<pulumi.Resource[]> };
  }

  /** The live object of that kind and name, if it is taken over. */
  async whenAdopted<T>(kind: string, name: string): Promise<T | undefined> {
    if (this.adopt && !isMocked()) await this.checked();
    return this.adoptedObject(kind, name);
  }

  /**
   * Reads the cluster of `parent` as a part of the check, which an `Objection` fails. The result is undefined where there
   * is no cluster to read: under mocks, when rendering YAML, and in a preview that cannot reach it.
   */
  async inspect<T>(
    parent: pulumi.Resource,
    look: (cluster: Cluster, settings: ProviderSettings) => Promise<T>,
  ): Promise<T | undefined> {
    if (isMocked()) return undefined;
    let result: T | undefined;
    this.batch.inspections.push(async () => {
      const connection = await this.finder.connect(parent.getProvider("kubernetes:core/v1:Namespace"));
      result = connection && (await look(connection.cluster, connection.settings));
    });
    // Whatever waits for the result waits for the check too, which reports its own failure.
    await this.checked().catch(() => {});
    return result;
  }

  declare<A, R extends pulumi.CustomResource>(
    Type: ResourceClass<A, R>,
    name: string,
    args: A,
    opts: DeclareOptions,
  ): R {
    if (isMocked()) return new Type(name, args, opts);
    return this.construct(Type, this.addToBatch(Type, name, args, opts), this.checked());
  }

  /**
   * Makes the resource only if `isWanted` says so of what the cluster and the state have. That shows only after the
   * check, so it is made then, before anything else goes on.
   */
  declareIf<A, R extends pulumi.CustomResource>(
    isWanted: (found: Partial<ownership.ObjectWhereabouts>) => unknown,
    Type: ResourceClass<A, R>,
    name: string,
    args: A,
    opts: DeclareOptions,
  ): Promise<R | undefined> {
    if (isMocked()) return Promise.resolve(isWanted({}) ? new Type(name, args, opts) : undefined);
    const [object, checked] = [this.addToBatch(Type, name, args, opts), this.checked()];
    object.optional = { isWanted, construct: () => this.construct(Type, object, checked) };
    return checked.then(() => object.resource as R | undefined);
  }

  private addToBatch(Type: object, logicalName: string, args: unknown, options: DeclareOptions): DeclaredObject {
    const { takeover, usedBy, ...opts } = options;
    const provider = opts.parent?.getProvider("kubernetes:core/v1:Namespace");
    const inputs = args as pulumi.Inputs;
    const object = { ...addressOf(Type, inputs), logicalName, provider, args: inputs, opts, takeover, usedBy };
    // A name that Pulumi makes up is nobody else's.
    if (object.name) this.batch.objects.push(object);
    return object;
  }

  private construct<R extends pulumi.CustomResource>(
    Type: ResourceClass<never, R>,
    object: DeclaredObject,
    checked: Promise<void>,
  ): R {
    const { logicalName, args, opts } = object;
    const dependsOn = checked.then(async () => [(await opts.dependsOn) ?? [], object.waitsFor ?? []].flat());
    // Options cannot wait for a promise, but a transform runs after the check.
    const transform: pulumi.ResourceTransform = (given) =>
      adjust(object, given, this.adopted, this.takeoverContext(object));
    const resource = new Type(logicalName, args as never, {
      ...opts,
      dependsOn: dependsOn as Promise<pulumi.Resource[]>,
      transforms:
        this.adopt || ownership.deletesOthersWithIt(object) || object.kind === "Deployment" ? [transform] : undefined,
    });
    object.resource = resource;
    // A `transformations` option may have given it another provider than its parent's.
    object.provider = resource.getProvider("kubernetes:core/v1:Namespace");
    return resource;
  }

  private checked(): Promise<void> {
    const { batch } = this;
    return (batch.check ??= asPromise(this.root.urn).then((urn) => {
      this.batch = { objects: [], inspections: [] };
      return this.check(batch, urn);
    }));
  }

  private async check({ objects, inspections }: Batch, urn: string): Promise<void> {
    let refusal: string | undefined;
    try {
      await Promise.all(objects.map((object) => this.look(object, urn)));
      const written = objects.filter(({ isLeftAlone }) => !isLeftAlone);
      refusal = this.refusalOf(written, urn) ?? overwriteRefusal(written) ?? (await this.objectionTo(written));
      if (!refusal) await Promise.all(inspections.map((inspection) => inspection()));
    } catch (error) {
      if (error instanceof Objection) throw plainError(`${this.title} wrote nothing: ${explain(error)}`);
      const unknown = `${this.title} cannot tell what is in its cluster: ${explain(error)}`;
      // A preview writes nothing, and may run before the cluster exists.
      if (!pulumi.runtime.isDryRun()) {
        throw plainError(`${unknown}\nIt wrote nothing. Check that kubectl works with the same kubeconfig.`);
      }
      void pulumi.log.warn(`${unknown}\nThis preview is unverified: \`up\` looks again.`);
    }
    if (refusal) throw plainError(`${this.title} ${refusal}`);

    for (const object of objects) {
      // A preview that could not look takes it to be absent.
      if (object.optional && (object.isLeftAlone ?? !(await object.optional.isWanted({})))) continue;
      object.optional?.construct();
      const guard = guardOf(object, this.adopted);
      if (object.kind === "Namespace") object.waitsFor = guard;
    }
  }

  private async look(object: DeclaredObject, urn: string): Promise<void> {
    await this.finder.find(object, urn);
    const { live, savedAs, optional } = object;
    if (optional) {
      object.isLeftAlone = !(await optional.isWanted(object));
    } else if (this.adopt && live && (!savedAs || !hasOurLabel(live) || wasAdopted(live))) {
      object.isAdopted = true;
      this.adopted.push(object);
    }
  }

  private refusalOf(objects: DeclaredObject[], urn: string): string | undefined {
    const server = objects[0]?.connection?.cluster.server ?? "the cluster";
    const foreign = objects.filter(({ live, isAdopted }) => live && !isAdopted && !hasOurLabel(live));
    if (foreign.length > 0) return ownership.describeForeign(foreign, server, urn);

    // Another stack's installation has our label too. But a run that was killed leaves objects that the state lacks,
    // and those must not be refused: so one object in the state vouches for the rest.
    const found = objects.filter((object) => object.live && !ownership.outlivesDestroy(object));
    this.isKnown ||= this.adopt || found.length === 0 || found.some(({ savedAs }) => savedAs);
    if (!this.isKnown) return ownership.describeOtherInstallation(found, server);

    const dropped = objects.filter(({ live }) => !this.adopt && live && wasAdopted(live));
    if (dropped.length > 0) return ownership.describeDroppedAdopt(dropped);

    const renamed = found.filter(({ savedAs, logicalName }) => savedAs && !isChildOf(urn, logicalName, savedAs));
    return renamed.length > 0 && !hasAliases(this.root) ? ownership.describeRename(renamed) : undefined;
  }

  private async objectionTo(objects: DeclaredObject[]): Promise<string | undefined> {
    for (const object of objects.filter(({ isAdopted, savedAs }) => isAdopted && !savedAs)) {
      const objection = await object.takeover?.objection?.(object.live, this.takeoverContext(object)!);
      if (objection) return `cannot take this installation over as it is, so it wrote nothing.\n${objection}`;
    }
    return undefined;
  }

  private adoptedObject<T>(kind: string, name: string): T | undefined {
    return this.adopted.find((object) => object.kind === kind && object.name === name)?.live as T | undefined;
  }

  private takeoverContext({ connection }: DeclaredObject): TakeoverContext | undefined {
    return connection && { cluster: connection.cluster, adopted: (kind, name) => this.adoptedObject(kind, name) };
  }
}

/** An adopted Secret counts each time: the plugin changes a Secret by making it again, and this one is never deleted. */
function overwriteRefusal(objects: DeclaredObject[]): string | undefined {
  const existing = objects.filter(
    ({ live, savedAs, isAdopted, kind }) => live && (!savedAs || (isAdopted && kind === "Secret")),
  );
  const [first] = existing;
  const setting = first && settingForOverwrite(first.connection!.settings, first.provider);
  return setting && ownership.describeNoOverwrite(existing, setting);
}

/** A class of the SDK knows its type, as `kubernetes:core/v1:Service`. A custom resource has it in its arguments. */
function addressOf(Type: object, args: object): Address {
  const [, groupVersion, typeName] = (Type as { __pulumiType?: string }).__pulumiType?.split(":") ?? [];
  const { apiVersion, kind, metadata } = args as Address & { metadata: Address };
  const { namespace, name } = metadata;
  return { apiVersion: apiVersion ?? groupVersion!.replace("core/", ""), kind: kind ?? typeName, namespace, name };
}
