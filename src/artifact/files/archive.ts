import { createHash } from "node:crypto";
import { constants, deflateRawSync } from "node:zlib";
import { Zip, ZipPassThrough } from "fflate";
import type { SourceFile } from "./folder";
import { formatSize, MAX_ARCHIVE_BYTES, tooBig } from "./limits";

const CHUNK_BYTES = 1024 * 1024;
const UNIX = 3;

const sorted = (files: SourceFile[]): SourceFile[] => files.toSorted((a, b) => (a.path < b.path ? -1 : 1));

/**
 * SHA-256, in hex, of `format` NUL and then, for each file in the order of its path's UTF-16 code units:
 * path NUL ("x" or "-") NUL size NUL contents. It is saved in users' state, so any change redeploys every function.
 */
export function hashFiles(format: string, files: SourceFile[]): string {
  const hash = createHash("sha256").update(`${format}\0`);
  for (const { path, executable, bytes } of sorted(files)) {
    hash.update(`${path}\0${executable ? "x" : "-"}\0${bytes.length}\0`).update(bytes);
  }
  return hash.digest("hex");
}

/** Returns a function that makes the zip. Compresses right away only if nothing else can show that it will fit. */
export function prepareZip(files: SourceFile[], shownDir: string): () => Uint8Array {
  // Generous for both headers and for data that grows when deflated.
  const atMost = files.reduce((sum, file) => sum + file.bytes.length * 1.01 + file.path.length * 6 + 256, 0);
  let archive = atMost > MAX_ARCHIVE_BYTES ? zip(files, shownDir) : undefined;
  return () => (archive ??= zip(files, shownDir));
}

/** Node's zlib is quicker than fflate's own, most of all on the large files that will not compress. */
class DeflatedEntry extends ZipPassThrough {
  override compression = 8;

  protected override process(chunk: Uint8Array, final: boolean): void {
    const finishFlush = final ? constants.Z_FINISH : constants.Z_SYNC_FLUSH;
    this.ondata(null, deflateRawSync(chunk, { finishFlush }), final);
  }
}

function zip(files: SourceFile[], shownDir: string): Uint8Array {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const archive = new Zip((error, chunk) => {
    if (error) throw error;
    chunks.push(chunk);
    size += chunk.length;
  });
  const checkSize = () => {
    if (size <= MAX_ARCHIVE_BYTES) return;
    throw tooBig(
      `"${shownDir}" makes an archive over the limit of ${formatSize(MAX_ARCHIVE_BYTES)}`,
      files.map(({ path, bytes }) => ({ path, size: bytes.length })),
    );
  };

  for (const file of sorted(files)) {
    const { path, executable } = file;
    const bytes = file.finish?.() ?? file.bytes;
    const entry = new DeflatedEntry(path);
    // A zip holds local time, so this is the same in every time zone.
    entry.mtime = new Date(2000, 0, 1, 12);
    entry.os = UNIX;
    entry.attrs = (executable ? 0o100755 : 0o100644) << 16;
    archive.add(entry);
    // In pieces, so that a file past the limit is refused before all of it is compressed.
    for (let start = 0; start === 0 || start < bytes.length; start += CHUNK_BYTES) {
      entry.push(bytes.subarray(start, start + CHUNK_BYTES), start + CHUNK_BYTES >= bytes.length);
      checkSize();
    }
  }
  archive.end();
  checkSize();
  return Buffer.concat(chunks);
}
