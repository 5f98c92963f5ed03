import type { SourceFile } from "./files/folder";

/** A folder made ready for its runtime, before the wrapper goes around it. */
export interface Prepared {
  /** What goes into the archive. */
  shipped: SourceFile[];
  /** What the hash covers. A change here redeploys users' functions. */
  inputs: SourceFile[];
  /** The shipped file that holds the handler. */
  module: string;
  /** The files of this machine that the bundle was made from. */
  bundled?: string[];
  flaws: string[];
  warnings?: string[];
}
