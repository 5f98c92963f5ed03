import { isUtf8 } from "node:buffer";
import { SourceError } from "./error";

/** The text of a UTF-8 file, without its BOM and with LF line ends. */
export function decodeText(bytes: Uint8Array, shownPath: string): string {
  // UTF-16 without a BOM is valid UTF-8, but for its zero bytes.
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw new SourceError(
      "sourceDir",
      `"${shownPath}" is not UTF-8 text (it may be UTF-16 or Windows-1251). Save it as UTF-8.`,
    );
  }
  return new TextDecoder().decode(bytes).replace(/\r+\n?/g, "\n");
}
