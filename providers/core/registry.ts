import * as pulumi from "@pulumi/pulumi";

/** Things that belong to one run of a program. An inline program runs many times in one process. */
export class PerProgram<K, V> {
  private readonly runs = new WeakMap<object, Map<K, V>>();

  get current(): Map<K, V> {
    const stack = pulumi.runtime.getStackResource() ?? this;
    if (!this.runs.has(stack)) this.runs.set(stack, new Map());
    return this.runs.get(stack)!;
  }
}

/**
 * The resources of one type that the program declares, by name. With it, `owner: "app"` and `function: "api"`
 * depend on the resource of that name, as if they had been given the resource itself.
 */
export class Registry<R extends { name: pulumi.Output<string> }> {
  private readonly entries = new PerProgram<unknown, { resource: R; scope: unknown[] }[]>();

  /** `scope` holds the arguments within which a name is unique. */
  add(resource: R, name: unknown, scope: unknown[]): void {
    const known = this.entries.current;
    for (const key of [resource, resource.name, name].filter((key) => key !== undefined)) {
      known.set(key, [...(known.get(key) ?? []), { resource, scope }]);
    }
  }

  /** `reference` is a resource, its `name` output, or the name that it was given. */
  async find(reference: unknown, scope: unknown[]): Promise<R | undefined> {
    const known = this.entries.current;
    await Promise.resolve(); // It may be declared further down.
    const matches = (entry: { resource: R; scope: unknown[] }): boolean =>
      [entry.resource, entry.resource.name].includes(reference as R) ||
      entry.scope.every((part, index) => part === scope[index]);
    return known.get(reference)?.find(matches)?.resource;
  }

  /** The scope of a reference that is a resource, or its `name` output. */
  scopeOf(reference: unknown): unknown[] | undefined {
    return this.entries.current
      .get(reference)
      ?.find(({ resource }) => [resource, resource.name].includes(reference as R))?.scope;
  }
}
