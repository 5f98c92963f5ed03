// Runs in the program. Declares the stack's `sless.Identity`, which providers/sless/identity explains, and tells the
// provider what it needs in order to tell this stack from another of the same name.
import * as pulumi from "@pulumi/pulumi";
import { providerProps, typeToken } from "./forwarder";
import { PerProgram } from "./registry";
import { SavedStack } from "./saved-stack";
import {
  type StateEntry,
  type Hints,
  IDENTITY_TYPE,
  isOnSless,
  isWorkload,
  type Props,
  type StackFacts,
} from "./state";

/** A resource's `endpoint` and `namespace`, as it was given them. */
type Place = Record<"endpoint" | "namespace", unknown>;

const isPlain = (place: Place): place is Record<keyof Place, string | undefined> =>
  Object.values(place).every((part) => part === undefined || typeof part === "string");

const isDefault = (place: Place): boolean => Object.values(place).every((part) => part === undefined);

class Identity extends pulumi.CustomResource {
  constructor(name: string, place: Place, hints: Promise<Hints>) {
    const { __provider, __sless } = providerProps(IDENTITY_TYPE, name);
    const meta = hints.then((known) => ({ ...__sless, ...known, preview: pulumi.runtime.isDryRun() }));
    super(typeToken(IDENTITY_TYPE), name, { ...place, __provider, __sless: meta });
  }
}

export class StackIdentity {
  private static readonly identities = new PerProgram<"this", StackIdentity>();

  private readonly saved = SavedStack.current.entries;
  private readonly places: { place: Place; resource: Identity }[] = [];
  private readonly workloads: Props[] = [];
  private savedObjects?: string[];

  static get current(): StackIdentity {
    const identities = StackIdentity.identities.current;
    if (!identities.has("this")) identities.set("this", new StackIdentity());
    return identities.get("this")!;
  }

  /** Call it as a resource is declared. Returns what that must wait for, and what its check must be told. */
  declare(type: string, args: Props): { dependsOn: pulumi.Resource[]; hints: Promise<Hints> } {
    if (!isOnSless(type)) {
      const hints = this.saved.then((saved) =>
        saved && this.isInDoubt(saved) ? { stackFacts: this.facts(saved) } : {},
      );
      return { dependsOn: [], hints };
    }
    if (isWorkload(type)) this.workloads.push(args);
    const resource = this.resourceAt({ endpoint: args.endpoint, namespace: args.namespace });
    return { dependsOn: [resource], hints: this.saved.then((saved = []) => ({ identity: savedIdentity(saved)?.id })) };
  }

  /** There is one for each place, since each is deleted before its platform and after all else that is there. */
  private resourceAt(place: Place): Identity {
    const isSame = (other: Place): boolean => other.endpoint === place.endpoint && other.namespace === place.namespace;
    const known = this.places.find((one) => isSame(one.place));
    if (known) return known.resource;

    const hints = this.saved.then((saved = []) => ({ stackFacts: this.facts(saved) }));
    // Not named after the place, which may be unknown or secret.
    const others = this.places.filter((one) => !isDefault(one.place));
    const name = isDefault(place) ? "stack" : `stack-${others.length + 1}`;
    const resource = new Identity(name, place, hints);
    this.places.push({ place, resource });
    return resource;
  }

  /** Whether the live functions with this stack's marker, if there are any, could be another stack's. */
  private isInDoubt(saved: StateEntry[]): boolean {
    if (this.workloads.length === 0) return saved.length === 0;
    return !savedIdentity(saved) || !saved.some(({ __sless }) => isWorkload(__sless.type));
  }

  private facts(saved: StateEntry[]): StackFacts {
    this.savedObjects ??= saved
      .filter(({ __sless }) => isOnSless(__sless.type))
      .map(({ __sless, name }) => `${__sless.type} ${name}`);
    return {
      identity: savedIdentity(saved)?.id,
      isInDoubt: this.isInDoubt(saved),
      savedObjects: this.savedObjects,
      adopting: this.workloads
        .filter(({ adopt }) => adopt === true)
        .map(({ name }) => (typeof name === "string" ? name : "*")),
      predecessors: savedIdentity(saved)?.predecessors ?? [],
      // One that is an Output may be waiting for the very resource that asks. Its own identity looks there.
      places: this.places.map(({ place }) => place).filter(isPlain),
    };
  }
}

function savedIdentity(saved: StateEntry[]): { id?: string; predecessors?: string[] } | undefined {
  const entry = saved.find(({ __sless }) => __sless.type === IDENTITY_TYPE);
  return entry && { id: entry.__sless.identity, predecessors: entry.predecessors };
}
