// The numbers that a migration's name starts with. They order a folder, and match it to another tool's ledger.

const VERSION = /^v?(\d+(?:[._-]\d+)*)/i;

export const versionOf = (name: string): bigint[] => VERSION.exec(name)?.[1]!.split(/[._-]/).map(BigInt) ?? [];

export function compareVersions(left: bigint[], right: bigint[]): number {
  for (let i = 0; i < Math.max(left.length, right.length); i++) {
    const [x = -1n, y = -1n] = [left[i], right[i]];
    if (x !== y) return x < y ? -1 : 1;
  }
  return 0;
}
