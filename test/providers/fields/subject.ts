import type { World } from "../../support/direct";

type Args = Record<string, any>;

/** A deployed resource, after the change. */
export interface Deployed {
  world: World;
  resource: string;
  args: Args;
  outputs: any;
}

/** One change of one field. */
export interface Sample {
  /** The arguments of a resource of its own, if the field means nothing to the subject's. */
  startsFrom?: Args;
  /** The arguments that differ from the last deployment's. A derived field is changed by what it follows from. */
  change: Args | ((before: Deployed) => Args | Promise<Args>);
  /** Other fields that cannot but follow. */
  follows?: string[];
  /** The platform cannot make this change, so the resource must stay as it was. */
  refused?: RegExp;
  /** Sees the effect, where the subject's `use` does not. */
  check?(deployed: Deployed): unknown;
}

/** How to try out one type of resource. The samples run in order, each on top of the last. */
export interface Subject {
  /** Makes what it needs, and returns its first arguments. */
  setUp(world: World): Args | Promise<Args>;
  /** Does what the resource is for, and sees that it is as its arguments say. */
  use(deployed: Deployed): Promise<void>;
  samples: Record<string, Sample>;
}

/** A derived field that only an upgrade changes: the state becomes an earlier release's, which lacks it. */
export const upgrading =
  (field: string, change: Args = {}) =>
  ({ world, resource }: Deployed) => {
    const { inputs, outs } = world.stack.state.get(resource)!;
    for (const props of [inputs, outs]) delete props[field];
    return change;
  };
