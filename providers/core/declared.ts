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
 * depend on the resource of that name, as if they had been given its output.
 */
export class Declared<R extends { name: pulumi.Output<string> }> {
  private readonly byName = new PerProgram<unknown, { resource: R; scope: unknown[] }[]>();

  /** `scope` holds the arguments within which a name is unique. */
  add(resource: R, name: unknown, scope: unknown[]): void {
    const known = this.byName.current;
    for (const key of [resource.name, name].filter((key) => key !== undefined)) {
      known.set(key, [...(known.get(key) ?? []), { resource, scope }]);
    }
  }

  async find(name: unknown, scope: unknown[]): Promise<R | undefined> {
    const known = this.byName.current;
    await Promise.resolve(); // It may be declared further down.
    const matches = (entry: { resource: R; scope: unknown[] }): boolean =>
      entry.resource.name === name || entry.scope.every((part, index) => part === scope[index]);
    return known.get(name)?.find(matches)?.resource;
  }
}
