// How much memory the runner needs for a folder. It sends SQL from disk, so the size of a file or of a statement does
// not count. On Node 20 its peak is 60 MiB for a file of 19 MB, and 122 MiB if an error quotes one value of that size.
import { formatSize } from "../files/limits";
import type { MigrationFile } from "./plan";

const MIB = 1024 * 1024;
/** Node, the driver and their garbage. */
const BASE_MB = 80;
/** PostgreSQL's error may quote a bad value whole, and the driver copies that as it arrives. */
const COPIES_OF_A_VALUE = 6;
/** The plan is in memory, and has an entry for each statement of a file that is not one transaction. */
const BYTES_PER_BATCH = 700;

/** Why the folder will not fit in `memoryMb`, and what to set. Nothing, if it fits. */
export function findMemoryProblem(files: MigrationFile[], memoryMb: number): string | undefined {
  const batchesOf = ({ migration }: MigrationFile): number => migration.steps.flatMap(({ batches }) => batches).length;
  const largest = (size: (file: MigrationFile) => number): MigrationFile =>
    files.reduce((a, b) => (size(b) > size(a) ? b : a));

  const { migration, longestQuote } = largest((file) => file.longestQuote);
  const forValue = longestQuote * COPIES_OF_A_VALUE;
  const forPlan = files.reduce((sum, file) => sum + batchesOf(file), 0) * BYTES_PER_BATCH;
  const needed = BASE_MB + Math.round((forValue + forPlan) / MIB);
  if (needed <= memoryMb) return undefined;

  const cause =
    needed === BASE_MB
      ? "the runner itself"
      : forValue > forPlan
        ? `${migration.name}, which has a quoted value of ${formatSize(longestQuote)}`
        : `the many statements of ${largest(batchesOf).migration.name}`;
  return `${memoryMb} MiB is too little for ${cause}. Set memoryMb: ${Math.ceil(needed / 32) * 32}.`;
}
