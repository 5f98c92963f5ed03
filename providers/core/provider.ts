import { Problem } from "../../src/base/problem";
import { STATE_FORMAT, upgrade } from "../../src/base/upgrade";
import { under, underSaved } from "./account";
import { check, type CheckFailure } from "./check";
import type { AnyDefinition, AnyState } from "./definition";
import { type Diff, diff } from "./diff";
import { forEngine } from "./failure";
import { read, type Refreshed } from "./read";
import { remove } from "./remove";
import type { Run } from "./run";
import type { Declaration, Inputs, Props, Saved } from "./state";
import { protectSecrets } from "./step";
import { isKnown } from "./unknown";
import { create, update } from "./write";

/** A type that a program only reads. */
export interface Lookup {
  type: string;
  lookUp(run: Run, props: Props & Pick<Inputs, "__sless" | "provider">): Promise<Props>;
}

/** A type that may refuse a resource of any other type, before that is checked. */
export interface Gate {
  gate(run: Run, news: Declaration): Promise<void>;
}

/** The methods that Pulumi's provider host calls. */
export interface Provider {
  check(olds: Props, news: Declaration): Promise<{ inputs: Props; failures: CheckFailure[] }>;
  diff(id: string, olds: Saved<Props>, news: Inputs & Props): Promise<Diff>;
  create(inputs: Inputs & Props): Promise<{ id: string; outs: Saved }>;
  update(id: string, olds: Saved<Props>, news: Inputs & Props): Promise<{ outs: Saved }>;
  read(id: string, props: Saved<Props>): Promise<{ id?: string } & Partial<Refreshed>>;
  delete(id: string, props: Saved<Props>): Promise<void>;
}

const inState = (id: string, outputs: Saved<Props>): AnyState => ({ id, saved: upgrade(outputs) });

/** Sends each call to the lifecycle with its type's definition, and shapes whatever goes wrong for the engine. */
export function createProvider(run: Run, types: ({ type: string } & Partial<Gate>)[]): Provider {
  const dispatch = async <T>(
    [props, ...others]: [Pick<Inputs, "__sless">, ...Saved[]],
    work: (definition: AnyDefinition & Partial<Lookup>) => Promise<T>,
  ): Promise<T> => {
    try {
      [props, ...others].forEach(protectSecrets);
      const definition = types.find(({ type }) => type === props.__sless.type);
      if (!definition || [props as Saved, ...others].some(({ __sless }) => __sless.format > STATE_FORMAT)) {
        throw new Problem("it was saved by a newer release of pulumi-sless.", { next: "Upgrade the package." });
      }
      return await work(definition as AnyDefinition);
    } catch (error) {
      throw forEngine(run, props.__sless, error);
    }
  };

  const asDeclared = ({ provider }: Pick<Inputs, "provider">): Run => under(run, provider);
  const asSaved = ({ cloud }: AnyDefinition, { site, provider }: Inputs): Run => underSaved(run, cloud, site, provider);

  return {
    check: (olds, news) =>
      dispatch([news], async (definition) => {
        if (news.provider && isKnown(news.provider)) run.providers.set(news.provider.name, news.provider);
        for (const type of types) await type.gate?.(asDeclared(news), news);
        return check(asDeclared(news), definition, upgrade(olds), upgrade(news));
      }),
    // After a refresh, the engine gives the saved inputs as the new ones.
    diff: (id, olds, news) =>
      dispatch([news, olds], (definition) => diff(asDeclared(news), definition, inState(id, olds), upgrade(news))),
    create: (inputs) => dispatch([inputs], (definition) => create(asDeclared(inputs), definition, inputs)),
    update: (id, olds, news) =>
      dispatch([news, olds], (definition) => update(asDeclared(news), definition, inState(id, olds), news)),
    delete: (id, props) =>
      dispatch([props], (definition) => remove(asSaved(definition, props), definition, inState(id, props))),
    read: (id, props) =>
      dispatch([props], async (definition) => {
        if (definition.lookUp) return { id, props: await definition.lookUp(asDeclared(props), props) };
        const refreshed = await read(asSaved(definition, props), definition, inState(id, props));
        return refreshed ? { id, ...refreshed } : {};
      }),
  };
}
