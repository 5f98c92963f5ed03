// What separates an instance from the arguments, and the modify that closes the gap.
import type { NubesApi } from "../../../src/clients/nubes/api";
import { MASK, WAITS } from "../../../src/clients/nubes/assumptions";
import { formOf } from "../../../src/clients/nubes/catalogue";
import { change } from "../../../src/clients/nubes/change";
import { fieldOf, fill, isList } from "../../../src/clients/nubes/form";
import { entriesOf, holdsList, mergeList, namedEntries } from "../../../src/clients/nubes/lists";
import { differences, hiddenIn, type Path, sameValue, shows, valueAt } from "../../../src/clients/nubes/params";
import type { Instance, Json, Operation, Param } from "../../../src/clients/nubes/wire";
import { Problem } from "../../../src/base/problem";
import type { Step } from "../../core/definition";
import { refuseChanges } from "../../core/diff";
import type { Inputs, Saved } from "../../core/state";
import type { InstanceInputs, InstanceKind, InstanceOutputs } from "./kind";
import { codesOf } from "./params";
import { requireWholeForm } from "./whole-form";
import { asSent, mayBeRewritten, withBothLists, type Written } from "./written";

/** The resource's state, or what its create has just sent. */
export type Earlier<I> = { saved: Saved<I, InstanceOutputs> } | { sent: Json };

/** What is known of the stack's earlier writes. Where an instance is being taken over there is none. */
interface History extends Written {
  /** The parameters that are known to have been sent, for those that an instance hides or does not report. */
  sent?: Json;
}

export class ParamChanges<I extends InstanceInputs> {
  /** The live parameters, in the shape of the form. */
  private readonly live: Json;
  private readonly wanted: Json;
  private readonly sent?: Json;

  private constructor(
    private readonly kind: InstanceKind<I, unknown>,
    private readonly instance: Instance,
    private readonly inputs: Inputs & I,
    /** That of modify. Undefined where the catalogue is hidden. */
    private readonly form: Param[] | undefined,
    private readonly history?: History,
    saved?: Saved<I>,
  ) {
    this.live = this.shaped(instance.params);
    const codes = Object.keys(this.live);
    this.wanted = kind.params(inputs, codes, this.live);
    this.sent = saved && !saved.__sless.unfinished ? kind.params(saved, codes, this.live) : history?.sent;
  }

  static async of<I extends InstanceInputs>(
    kind: InstanceKind<I, unknown>,
    api: NubesApi,
    instance: Instance,
    inputs: Inputs & I,
    earlier?: Earlier<I>,
  ): Promise<ParamChanges<I>> {
    const form = await formOf(api, instance, "modify");
    if (!earlier) return new ParamChanges(kind, instance, inputs, form);
    if ("saved" in earlier)
      return new ParamChanges(kind, instance, inputs, form, earlier.saved.written ?? {}, earlier.saved);
    const created = new ParamChanges(kind, instance, inputs, form, earlier);
    const rewritten = created.rewrittenOf(differences(earlier.sent, instance.params), instance.params);
    return new ParamChanges(kind, instance, inputs, form, { ...earlier, rewritten });
  }

  /** The parameters to modify. Refuses any that only a create takes, and a modify that would harm the others. */
  paths(form = this.form): Path[] {
    const paths = this.differences(form ?? []);
    if (!form) return paths;
    const isOffered = (path: Path): boolean => fieldOf(form, path[0]!) !== undefined;
    const isCertain = (path: Path): boolean => this.sent !== undefined || this.reported(this.live, path) !== undefined;
    refuseChanges(
      this.kind.noun,
      paths.filter((path) => !isOffered(path) && isCertain(path)).map(this.kind.argumentFor),
    );
    if (!paths.some(isOffered)) return [];
    this.kind.validateModify?.(this.inputs, this.instance.params, form);
    requireWholeForm(form, this.layers(form, this.instance.params), this.kind.argumentFor);
    return paths.filter(isOffered);
  }

  /** For the preview of a takeover: each setting that will change, from what to what. */
  describe(): string[] {
    const { kind, live, wanted } = this;
    const target = { ...wanted, ...this.mergedLists(this.form ?? [], live) };
    const show = (params: Json, path: Path): string => {
      const value = kind.argumentValue ? kind.argumentValue(params, path) : valueAt(params, path);
      if (value === undefined) return "a value that Nubes does not report";
      if (/pass|secret|token|private/i.test(path.join("."))) return "[secret]";
      return typeof value === "object" || value === "" ? JSON.stringify(value) : String(value);
    };
    const changes = this.paths().map(
      (path) =>
        `${kind.argumentFor(path)} will change from ${show(live, path)} to ${show({ ...live, ...target }, path)}`,
    );
    const unseen = hiddenIn(live).filter((path) => valueAt(wanted, path) !== undefined);
    const unverified = unseen.map((path) => `${kind.argumentFor(path)} is unverified, since Nubes hides it`);
    return [...new Set([...changes, ...unverified])];
  }

  /** What to save until `apply` has ended. */
  get pending(): Written | undefined {
    return this.toSave(withBothLists(this.history?.lists, this.lists(this.form ?? [])), this.history?.rewritten);
  }

  async apply({ api, say }: Step<NubesApi>): Promise<{ instance: Instance; written?: Written }> {
    const paths = this.paths();
    let form = this.form ?? [];
    let doneAt: number | undefined;
    const effect = (now: Instance, last?: Operation): Instance | undefined => {
      if (last?.phase === "succeeded") doneAt ??= performance.now();
      // Nubes puts some entries back, such as a VM's SSH port. So once the state has had time to settle, waiting is of no use.
      const hasSettled = doneAt !== undefined && performance.now() - doneAt > WAITS.settleMs / 2;
      const live = this.shaped(now.params);
      const holds = (path: Path): boolean => this.holds(form, live, path, last?.phase === "succeeded");
      return paths.every(holds) && (hasSettled || this.leftOver(form, live).length === 0) ? now : undefined;
    };
    const values = (now: Instance) => (offered: Param[]) => {
      this.paths((form = offered));
      return fill(form, this.layers(form, now.params));
    };
    const instance =
      paths.length > 0 ? await change(api, this.instance, { operation: "modify", values, effect }) : this.instance;

    const live = this.shaped(instance.params);
    const kept = this.leftOver(form, live).map((code) => this.kind.argumentFor([code]));
    if (kept.length > 0) {
      throw new Problem(
        `Nubes has kept entries that were taken out of ${kept.join(", ")}, so they are still in force.`,
        {
          next: "It always puts some back, such as a VM's SSH port. Declare those again, or ask Nubes to remove them.",
        },
      );
    }
    const rewritten = this.rewrittenOf(this.plainDifferences(form, live), live);
    const isNew = ({ path }: { path: Path }): boolean =>
      this.history?.sent !== undefined || paths.some((changed) => sameValue(changed, path));
    for (const { path } of rewritten.filter(isNew)) {
      say(`warning: Nubes has stored ${this.kind.argumentFor(path)} in another form than it was sent.`);
    }
    const lists = Object.entries(this.lists(form)).map(([code, list]) => [
      code,
      namedEntries(list, valueAt(live, [code])),
    ]);
    return { instance, written: this.toSave(Object.fromEntries(lists) as Json, rewritten) };
  }

  /** Whether a modify has had its effect on one parameter. */
  private holds(form: Param[], live: Json, path: Path, hasSucceeded: boolean): boolean {
    const [value, wanted] = [this.reported(live, path), valueAt(this.wanted, path)];
    if (value === undefined || (hiddenIn(value).length > 0 && !hasSucceeded)) return hasSucceeded;
    if (path[0]! in this.lists(form) ? holdsList(wanted, value) : shows(value, wanted)) return true;
    const hasChanged = !sameValue(value, valueAt(this.live, path));
    return hasSucceeded && hasChanged && Boolean(this.kind.rewrites) && mayBeRewritten(wanted);
  }

  private differences(form: Param[]): Path[] {
    const { wanted, sent, history } = this;
    const live = asSent(this.live, history);
    // A hidden value cannot be compared. In a takeover it is left as it is, and later it is sent whenever it changes.
    const isDue = (path: Path): boolean => {
      if (valueAt(live, path) === MASK && !history) return false;
      return sent === undefined || !sameValue(valueAt(sent, path), valueAt(wanted, path));
    };
    const hidesSome = (code: string): boolean => history !== undefined && hiddenIn(valueAt(live, [code])).length > 0;
    const paths = [
      ...this.plainDifferences(form, live).filter((path) => this.reported(live, path) !== undefined || isDue(path)),
      ...this.leftOver(form, this.live).map((code) => [code]),
      ...Object.keys(this.lists(form)).flatMap((code) => (hidesSome(code) && isDue([code]) ? [[code]] : [])),
    ];
    return [...new Map(paths.map((path) => [path.join("."), path])).values()];
  }

  /** A group's other members and a list's other entries are left alone, but a free-form value is replaced whole. */
  private plainDifferences(form: Param[], live: Json): Path[] {
    const lists = this.lists(form);
    return Object.entries(this.wanted).flatMap(([code, value]) => {
      const actual = valueAt(live, [code]);
      if (code in lists) return holdsList(value, actual) ? [] : [[code]];
      if (/^(json|map)$/.test(fieldOf(form, code)?.type ?? "")) return sameValue(value, actual) ? [] : [[code]];
      return differences({ [code]: value }, live);
    });
  }

  /** The wanted lists of groups. One that the form does not describe is known by its shape. */
  private lists(form: Param[]): Json {
    const lists = Object.entries(this.wanted).filter(([code, value]) => {
      const param = fieldOf(form, code);
      return param ? isList(param) : Array.isArray(valueAt(this.wanted, [code])) && entriesOf(value).length > 0;
    });
    return Object.fromEntries(lists);
  }

  private merge(code: string, live: Json): ReturnType<typeof mergeList> {
    return mergeList(this.wanted[code], valueAt(live, [code]), valueAt(this.history?.lists, [code]));
  }

  private mergedLists(form: Param[], live: Json): Json {
    return Object.fromEntries(Object.keys(this.lists(form)).map((code) => [code, this.merge(code, live).list]));
  }

  /** The lists that still have entries which the program has taken out. */
  private leftOver(form: Param[], live: Json): string[] {
    return Object.keys(this.lists(form)).filter((code) => this.merge(code, live).dropped.length > 0);
  }

  /** Where the values of a modify come from, in order. */
  private layers(form: Param[], params: Json): Json[] {
    const { kind } = this;
    const live = this.shaped(params, form);
    const wanted = { ...kind.params(this.inputs, codesOf(form), live), ...this.mergedLists(form, live) };
    return [wanted, kind.overrides ?? {}, live, kind.fallbacks?.modify ?? {}];
  }

  private rewrittenOf(paths: Path[], live: Json): NonNullable<Written["rewritten"]> {
    return paths
      .map((path) => ({ path, sent: valueAt(this.wanted, path), stored: this.reported(live, path) }))
      .filter(({ sent, stored }) => this.kind.rewrites && stored !== undefined && mayBeRewritten(sent));
  }

  private toSave(lists: Json, rewritten: Written["rewritten"] = []): Written | undefined {
    return Object.keys(lists).length > 0 || rewritten.length > 0 ? { lists, rewritten } : undefined;
  }

  private reported(live: Json, path: Path): unknown {
    const value = valueAt(live, path);
    return value === MASK ? undefined : value;
  }

  private shaped(params: Json, form = this.form): Json {
    return this.kind.reshape?.(params, codesOf(form ?? [])) ?? params;
  }
}
