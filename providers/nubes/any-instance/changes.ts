// What only a `nubes.Instance` meets in a modify: lists that others write to as well, and texts that Nubes rewrites.
import type { NubesApi } from "../../../src/clients/nubes/api";
import { WAITS } from "../../../src/clients/nubes/assumptions";
import { entriesOf, fieldOf, isList } from "../../../src/clients/nubes/form";
import { differences, hiddenIn, type Path, sameValue, shows, valueAt } from "../../../src/clients/nubes/params";
import type { Json } from "../../../src/clients/nubes/wire";
import { Problem } from "../../../src/base/problem";
import type { Step } from "../../core/definition";
import { ParamChanges, reported } from "../instance/changes";
import type { AnyInstanceInputs } from "../instance/fields";
import type { Changes } from "../instance/kind";
import { hasEntries, mergeList, namedEntries } from "./lists";
import { asSent, mayBeRewritten, type Rewrite, toSave, withBothLists, type Written } from "./written";

export class AnyInstanceChanges extends ParamChanges<AnyInstanceInputs> {
  private readonly written: Written = this.comparison.sentByCreate
    ? { rewritten: this.rewritesAt(differences(this.comparison.sentByCreate, this.live), this.live) }
    : (this.comparison.saved?.written ?? {});
  private succeededAt?: number;

  get pending(): Written | undefined {
    return toSave(withBothLists(this.written.lists, this.lists), this.written.rewritten);
  }

  override async apply(step: Step<NubesApi>): ReturnType<Changes["apply"]> {
    const paths = this.paths();
    const { instance } = await super.apply(step);
    const live = instance.params;
    const kept = this.leftOver(live).map((code) => this.kind.argumentFor([code]));
    if (kept.length > 0) {
      const next =
        "It always puts some back, such as a VM's SSH port. Declare those again, or ask Nubes to remove them.";
      const cause = `Nubes has kept entries that were taken out of ${kept.join(", ")}, so they are still in force.`;
      throw new Problem(cause, { next });
    }
    const stillDifferent = Object.keys(this.wanted).flatMap((code) => this.differencesIn(code, live));
    const rewritten = this.rewritesAt(stillDifferent, live);
    for (const { path } of rewritten) {
      if (!this.comparison.sentByCreate && !paths.some((changed) => sameValue(changed, path))) continue;
      step.say(`warning: Nubes has stored ${this.kind.argumentFor(path)} in another form than it was sent.`);
    }
    const lists = Object.entries(this.lists).map(([code, list]) => [code, namedEntries(list, valueAt(live, [code]))]);
    return { instance, written: toSave(Object.fromEntries(lists) as Json, rewritten) };
  }

  protected override isApplied(paths: Path[], live: Json, hasSucceeded: boolean): boolean {
    if (hasSucceeded) this.succeededAt ??= performance.now();
    // Nubes puts some entries back, such as a VM's SSH port. So once the state has had time to settle, waiting is of no use.
    const hasSettled = this.succeededAt !== undefined && performance.now() - this.succeededAt > WAITS.settleMs / 2;
    return super.isApplied(paths, live, hasSucceeded) && (hasSettled || this.leftOver(live).length === 0);
  }

  protected override isAsWanted(path: Path, value: unknown, hasSucceeded: boolean): boolean {
    const wanted = valueAt(this.wanted, path);
    if (path[0]! in this.lists ? hasEntries(wanted, value) : shows(value, wanted)) return true;
    return hasSucceeded && !sameValue(value, valueAt(this.live, path)) && mayBeRewritten(wanted);
  }

  protected override duePaths(stored: Json): Path[] {
    const live = asSent(stored, this.written);
    const isHiddenAndDue = (code: string): boolean =>
      !this.isTakeover && hiddenIn(valueAt(live, [code])).length > 0 && this.isDueUnseen([code], live);
    const lists = [...this.leftOver(stored), ...Object.keys(this.lists).filter(isHiddenAndDue)];
    const paths = [...super.duePaths(live), ...lists.map((code) => [code])];
    return [...new Map(paths.map((path) => [path.join("."), path])).values()];
  }

  protected override differencesIn(code: string, live: Json): Path[] {
    if (!(code in this.lists)) return super.differencesIn(code, live);
    return hasEntries(this.wanted[code], valueAt(live, [code])) ? [] : [[code]];
  }

  protected override toSend(wanted: Json, live: Json): Json {
    const merged = Object.keys(this.lists).map((code) => [code, this.merge(code, live).list]);
    return { ...wanted, ...(Object.fromEntries(merged) as Json) };
  }

  /** The wanted lists of groups. One that the form does not describe is known by its shape. */
  private get lists(): Json {
    const lists = Object.entries(this.wanted).filter(([code, value]) => {
      const param = fieldOf(this.form ?? [], code);
      return param ? isList(param) : Array.isArray(valueAt(this.wanted, [code])) && entriesOf(value).length > 0;
    });
    return Object.fromEntries(lists);
  }

  private merge(code: string, live: Json): ReturnType<typeof mergeList> {
    return mergeList(this.wanted[code], valueAt(live, [code]), valueAt(this.written.lists, [code]));
  }

  /** The lists that still have entries which the program has taken out. */
  private leftOver(live: Json): string[] {
    return Object.keys(this.lists).filter((code) => this.merge(code, live).dropped.length > 0);
  }

  private rewritesAt(paths: Path[], live: Json): Rewrite[] {
    return paths
      .map((path) => ({ path, sent: valueAt(this.wanted, path), stored: reported(live, path) }))
      .filter(({ sent, stored }) => stored !== undefined && mayBeRewritten(sent));
  }
}
