/**
 * A class's `isInstance`. A policy pack asks it of an object that has only the type token, and the one that a class
 * inherits from Pulumi says no to that.
 */
export function typeTest<T>(token: string): (value: unknown) => value is T {
  return (value): value is T => (value as { __pulumiType?: string } | null | undefined)?.__pulumiType === token;
}
