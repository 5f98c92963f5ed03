import type * as pulumi from "@pulumi/pulumi";

type MockResourceArgs = pulumi.runtime.MockResourceArgs;
type MockCallArgs = pulumi.runtime.MockCallArgs;

/** The type of {@link mocks}. Its functions need no `this`, so mocks of your own can call them. */
export interface SlessMocks extends pulumi.runtime.Mocks {
  /** A resource of another package gets its inputs back as its outputs. */
  newResource(this: void, args: MockResourceArgs): Promise<{ id: string | undefined; state: Record<string, unknown> }>;
  /** Answers that the stack's state is empty, and gives any other call its arguments back. */
  call(this: void, args: MockCallArgs): Record<string, unknown>;
  /** An owner's `connection`, for the outputs of a mocked `StackReference`. */
  connection: {
    host: string;
    port: number;
    database: string;
    user: string;
    password: string;
    access: "owner";
    instanceId: string;
    generation: string;
  };
}

/**
 * For a program's unit tests, with no engine, platform or token. Each resource of this package gets the defaults and
 * the checks of a first preview, as far as those ask no platform, and made-up outputs of the real shape.
 *
 * @example
 * ```ts
 * await pulumi.runtime.setMocks(mocks);
 * const { url } = await import("./index");
 * ```
 */
export const mocks: SlessMocks = {
  async newResource(args) {
    const { type, name, id, inputs } = args;
    if (!/^pulumi-nodejs:dynamic\/(sless|nubes):/.test(type)) return { id: id || `${name}-id`, state: inputs };
    // Only now, since a test that deploys needs no provider in its own process.
    const { mockResource } = await import("./resource.js");
    return mockResource(inputs);
  },
  call: ({ token, inputs }) => (token === "pulumi:pulumi:readStackResourceOutputs" ? { outputs: {} } : inputs),
  connection: {
    host: "postgres.example.internal",
    port: 5432,
    database: "shop",
    user: "shop",
    password: "mock-password",
    access: "owner",
    instanceId: "00000000-0000-4000-8000-000000000000",
    generation: "mock",
  },
};
