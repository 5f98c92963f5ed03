import { SourceError } from "./error";

const MIB = 1024 * 1024;

/** What the platform is assumed to accept in one upload (A23). */
export const MAX_ARCHIVE_BYTES = 32 * MIB;
/** These two are ours: they stop a folder chosen by mistake before it is read into memory. */
export const MAX_RAW_BYTES = 256 * MIB;
export const MAX_ENTRIES = 20_000;

export const HOW_TO_EXCLUDE = "Leave out what the function does not need, with `exclude` or a .slessignore file.";

export function formatSize(bytes: number): string {
  return bytes < MIB ? `${Math.ceil(bytes / 1024)} KiB` : `${Number((bytes / MIB).toFixed(1))} MiB`;
}

export function tooBig(problem: string, files: { path: string; size: number }[]): SourceError {
  const biggest = files
    .toSorted((a, b) => b.size - a.size)
    .slice(0, 5)
    .map((file) => `${file.path} (${formatSize(file.size)})`);
  return new SourceError("sourceDir", `${problem}. Its biggest files: ${biggest.join(", ")}. ${HOW_TO_EXCLUDE}`);
}
