// Runs in the program. Pulumi shows a provider only the resources that the program declares, and under `--replace` not even
// their old inputs. So the program reads the stack's state, once a run, and tells each check what concerns it.
import * as pulumi from "@pulumi/pulumi";
import type { Problem } from "../../src/base/problem";
import { readSavedOutputs, withoutStack } from "./engine";
import { programEnd } from "./program-end";
import { PerProgram } from "./registry";
import {
  type Props,
  type Saved,
  type StateEntry,
  type Hints,
  IDENTIFYING,
  isOnSless,
  labelOf,
  type Leaving,
  logicalName,
} from "./state";

const HOLDS_DATA = /^nubes\.(?!PostgresUser$|Lookup$)/;

/** A resource as its constructor knows it. Its URN may wait on a parent, which may wait on other resources. */
export interface DeclaredResource {
  type: string;
  logicalName: string;
  /** Its `name` argument. */
  name: unknown;
  /** Whether it, or a parent, has the option `aliases`. */
  hasAliases: boolean;
}

const idOf = (type: string, name: string): string => `${type} ${name}`;

export class SavedStack {
  private static readonly stacks = new PerProgram<"this", SavedStack>();

  private readonly outputs = readOutputs();
  /** This package's resources in the state. Undefined if that could not be read. */
  readonly entries = this.outputs.then((all) => all && [...all].map(toEntry));
  private readonly state = this.entries.then(byId);
  private readonly declared = new Map<string, DeclaredResource[]>();
  /** Each is called whenever a resource is declared. */
  private readonly watchers = new Set<() => void>();
  private end?: Promise<void>;

  private constructor() {
    void this.warnOfLoss();
  }

  static get current(): SavedStack {
    const stacks = SavedStack.stacks.current;
    if (!stacks.has("this")) stacks.set("this", new SavedStack());
    return stacks.get("this")!;
  }

  /** All that a resource has saved, with its secrets in clear. */
  async outputsOf(urn: Promise<string>): Promise<Saved<Props> | undefined> {
    return (await this.outputs)?.get(await urn);
  }

  /** Call it as the resource is declared: by the time that the state has been read, its neighbours are declared too. */
  async hintsFor(resource: DeclaredResource, urn: Promise<string>): Promise<Pick<Hints, "entry" | "leaving">> {
    const id = idOf(resource.type, resource.logicalName);
    this.declared.set(id, [...(this.declared.get(id) ?? []), resource]);
    // Once its neighbours are declared too.
    queueMicrotask(() => this.watchers.forEach((watcher) => watcher()));
    const [state, own] = await Promise.all([this.state, urn]);
    const entry = state.get(id)?.find(({ __sless }) => __sless.urn === own);
    if (entry) return { entry };

    const mayBeRenamed = ({ __sless: { type } }: StateEntry): boolean =>
      HOLDS_DATA.test(type) && HOLDS_DATA.test(resource.type);
    // With an alias, the engine has the old resource for it.
    if (!resource.hasAliases) await this.untilNoneOf(() => this.leaving(state, resource, mayBeRenamed));
    const matters = (other: StateEntry): boolean =>
      mayBeRenamed(other) ||
      (other.__sless.type === resource.type &&
        (other.name === resource.name || pulumi.Output.isInstance(resource.name)));
    return { leaving: this.leaving(state, resource, matters) };
  }

  /** Pulumi's preview calls no provider for a delete. So once all is declared, the program says what will be lost. */
  private async warnOfLoss(): Promise<void> {
    const done = pulumi.runtime.rpcKeepAlive();
    const state = await this.state;
    const isLost = ({ onDelete, __sless }: StateEntry): boolean =>
      onDelete === "delete" && !__sless.unproven && !isOnSless(__sless.type);
    const lost = (): Leaving[] => this.leaving(state, undefined, isLost).filter((entry) => !entry.hasNamesake);
    await this.untilNoneOf(lost);
    for (const { __sless, name } of lost()) {
      await pulumi.log.warn(
        `${labelOf(__sless)} is no longer in the program, and its saved onDelete is "delete": "${name}" and its data will be lost.`,
        new pulumi.DependencyResource(`urn:pulumi:${pulumi.getStack()}::${pulumi.getProject()}::${__sless.urn}`),
      );
    }
    done();
  }

  /** "Not declared yet" is not "removed": waits until the program has declared all of these, or has ended. */
  private async untilNoneOf(undeclared: () => Leaving[]): Promise<void> {
    if (undeclared().length === 0) return;
    await new Promise<void>((resolve) => {
      const watcher = (): void => {
        if (undeclared().length > 0) return;
        this.watchers.delete(watcher);
        resolve();
      };
      this.watchers.add(watcher);
      void (this.end ??= programEnd()).then(resolve);
    });
  }

  /** The saved resources that nothing besides `except` declares, as far as can be told without resolving aliases. */
  private leaving(
    state: Map<string, StateEntry[]>,
    except: DeclaredResource | undefined,
    matters: (entry: StateEntry) => boolean,
  ): Leaving[] {
    const isDeclared = (id: string): boolean => this.declared.get(id)?.some((other) => other !== except) ?? false;
    const undeclared = [...state].flatMap(([id, entries]) => (isDeclared(id) ? [] : entries.filter(matters)));
    if (undeclared.length === 0) return [];

    const added = [...this.declared].flatMap(([id, all]) => all.filter((one) => one === except || !state.has(id)));
    return undeclared.flatMap((entry) => {
      const ofType = added.filter(({ type }) => type === entry.__sless.type);
      if (ofType.some((other) => other !== except && other.hasAliases)) return [];
      const hasNamesake = ofType.some(
        ({ name }) => typeof name === "string" && name.toLowerCase() === entry.name.toLowerCase(),
      );
      return [{ ...entry, hasNamesake }];
    });
  }
}

/** Of this package's resources, by their URN without the stack. */
async function readOutputs(): Promise<Map<string, Saved<Props>> | undefined> {
  const saved = await readSavedOutputs().catch(({ said }: Problem) =>
    pulumi.log.warn(
      `pulumi-sless could not read the stack's state, so it cannot warn of a rename without an alias: ${said}`,
    ),
  );
  if (!saved) return undefined;
  const ours = saved.filter(([, outputs]) => (outputs as Partial<Saved>).__sless?.requestedName);
  return new Map(ours.map(([urn, outputs]) => [withoutStack(urn), outputs as Saved<Props>]));
}

function toEntry([urn, outputs]: [string, Saved<Props>]): StateEntry {
  const values = Object.fromEntries(IDENTIFYING.flatMap((key) => (key in outputs ? [[key, outputs[key]]] : [])));
  return { ...values, __sless: { ...outputs.__sless, urn, secrets: undefined, drifted: undefined } } as StateEntry;
}

/** By type and logical name. */
function byId(entries: StateEntry[] = []): Map<string, StateEntry[]> {
  const state = new Map<string, StateEntry[]>();
  for (const entry of entries) {
    const id = idOf(entry.__sless.type, logicalName(entry.__sless.urn));
    state.set(id, [...(state.get(id) ?? []), entry]);
  }
  return state;
}
