// Runs in the program. Declares the stack's `sless.Identity`, which providers/sless/identity explains, and tells the
// provider what it needs in order to tell this stack from another of the same name.
import * as pulumi from "@pulumi/pulumi";
import { acceptOffers, type Offer } from "./early-offers";
import { hasDependencies } from "./engine";
import { providerProps, typeToken } from "./forwarder";
import type { Provider } from "./provider-resource";
import { PerProgram } from "./registry";
import { SavedStack } from "./saved-stack";
import {
  type StateEntry,
  type Hints,
  IDENTITY_TYPE,
  isOnSless,
  isWorkload,
  type Props,
  type SavedObject,
  type StackFacts,
} from "./state";

/** A resource's `endpoint` and `namespace`, as it was given them, and its provider. */
interface Place {
  endpoint: unknown;
  namespace: unknown;
  provider?: Provider;
}

const isPlain = ({ endpoint, namespace }: Place): boolean =>
  [endpoint, namespace].every((part) => part === undefined || typeof part === "string");

const isDefault = ({ endpoint, namespace }: Place): boolean => endpoint === undefined && namespace === undefined;

const asInputs = (place: Place): Props => ({ ...place, provider: place.provider?.settings });

class Identity extends pulumi.CustomResource {
  constructor(name: string, place: Place, hints: Promise<Hints>) {
    const { __provider, __sless } = providerProps(IDENTITY_TYPE, name);
    const meta = hints.then((known) => ({ ...__sless, ...known, preview: pulumi.runtime.isDryRun() }));
    super(
      typeToken(IDENTITY_TYPE),
      name,
      { ...asInputs(place), __provider, __sless: meta },
      { additionalSecretOutputs: ["provider"] },
    );
  }
}

interface Declared {
  place: Place;
  name: string;
  resource: Identity;
  offers: Offer[];
}

export class StackIdentity {
  private static readonly identities = new PerProgram<"this", StackIdentity>();

  private readonly saved = SavedStack.current.entries;
  private readonly places: Declared[] = [];
  private readonly workloads: Props[] = [];
  private savedObjects?: SavedObject[];

  static get current(): StackIdentity {
    const identities = StackIdentity.identities.current;
    if (!identities.has("this")) identities.set("this", new StackIdentity());
    return identities.get("this")!;
  }

  /**
   * Call it as a resource is declared. Returns what that must wait for, what its check must be told, and the list in
   * which it may offer an early build.
   */
  declare(
    type: string,
    args: Props,
    provider?: Provider,
  ): { dependsOn: pulumi.Resource[]; hints: Promise<Hints>; offers?: Offer[] } {
    if (!isOnSless(type)) {
      const hints = this.saved.then((saved) =>
        saved && this.isInDoubt(saved)
          ? { stackFacts: { ...this.facts(saved), places: this.placesFor(provider) } }
          : {},
      );
      return { dependsOn: [], hints };
    }
    if (isWorkload(type)) this.workloads.push(args);
    const { resource, offers } = this.identityAt({ endpoint: args.endpoint, namespace: args.namespace, provider });
    return {
      dependsOn: [resource],
      hints: this.saved.then((saved = []) => ({ identity: savedIdentity(saved)?.id })),
      offers,
    };
  }

  /** There is one for each place, since each is deleted before its platform and after all else that is there. */
  private identityAt(place: Place): Declared {
    const isSame = (other: Place): boolean =>
      other.endpoint === place.endpoint && other.namespace === place.namespace && other.provider === place.provider;
    const known = this.places.find((one) => isSame(one.place));
    if (known) return known;

    const offers: Offer[] = [];
    const hints = this.saved.then(async (saved) => ({
      stackFacts: this.facts(saved ?? []),
      earlyBuilds: await acceptOffers(offers, saved),
    }));
    const name = this.nameFor(place);
    const declared = { place, name, resource: new Identity(name, place, hints), offers };
    this.places.push(declared);
    return declared;
  }

  /** Not after the endpoint or the namespace, which may be unknown or secret. */
  private nameFor(place: Place): string {
    const stem = place.provider ? `account-${place.provider.logicalName}` : "stack";
    for (let count = isDefault(place) ? 0 : 1; ; count++) {
      const name = count === 0 ? stem : `${stem}-${count}`;
      if (!this.places.some((one) => one.name === name)) return name;
    }
  }

  /** A place that is an Output may be waiting for the very resource that asks. Its own identity looks there. */
  private placesFor(own: Provider | undefined): StackFacts["places"] {
    const isAtHand = ({ provider }: Place): boolean =>
      !provider || provider === own || !hasDependencies(provider.settings);
    return this.places.flatMap(({ place }) => (isPlain(place) && isAtHand(place) ? [asInputs(place)] : []));
  }

  /** Whether the live functions with this stack's marker, if there are any, could be another stack's. */
  private isInDoubt(saved: StateEntry[]): boolean {
    if (this.workloads.length === 0) return saved.length === 0;
    return !savedIdentity(saved) || !saved.some(({ __sless }) => isWorkload(__sless.type));
  }

  private facts(saved: StateEntry[]): StackFacts {
    this.savedObjects ??= saved
      .filter(({ __sless }) => isOnSless(__sless.type))
      .map(({ __sless: { type }, name, site: { endpoint, namespace } }) => ({ type, name, endpoint, namespace }));
    return {
      identity: savedIdentity(saved)?.id,
      isInDoubt: this.isInDoubt(saved),
      savedObjects: this.savedObjects,
      adopting: this.workloads
        .filter(({ adopt }) => adopt === true)
        .map(({ name }) => (typeof name === "string" ? name : "*")),
      predecessors: savedIdentity(saved)?.predecessors ?? [],
      places: [],
    };
  }
}

function savedIdentity(saved: StateEntry[]): { id?: string; predecessors?: string[] } | undefined {
  const entry = saved.find(({ __sless }) => __sless.type === IDENTITY_TYPE);
  return entry && { id: entry.__sless.identity, predecessors: entry.predecessors };
}
