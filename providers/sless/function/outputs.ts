// What the state keeps of a function or a service, besides its inputs.
import type { SlessObject } from "../../../src/clients/sless/wire";
import type { SavedArtifact } from "./fields";

export interface WorkloadOutputs {
  /** Of the last good build. */
  codeHash: string;
  /** Its `hash` is of that build too, since the job of a `Migrations` runs when that changes. */
  artifact: SavedArtifact;
  /** The files and packages of that build, for the next preview to compare with. A failed step may empty it. */
  contents?: string;
  imageRef?: string;
  phase: string;
  /** What the wrapper of the newest pods answers with. For a build without one, a random value at each update. */
  revision: string;
  /** What the wrapper in that build calls it. Absent if it has none, as in Go. */
  uploadId?: string;
  /** Which upload that build was of. Absent from the moment of an upload until it has been built. */
  upload?: string;
  /** The marker that we last gave it. */
  marker?: string;
  /** What callers of a private function must send. It lasts for as long as the function stays private. */
  token?: string;
  /** What the wrapper asks for before it gives its logs or runs a start check. It lasts as long as the function. */
  wrapperKey?: string;
}

export function statusOf(live: SlessObject): Pick<WorkloadOutputs, "imageRef" | "phase"> {
  return { imageRef: live.imageRef, phase: live.phase ?? "Pending" };
}

export function uploadOf(live: SlessObject): string {
  return live.s3Key ?? "unnamed";
}
