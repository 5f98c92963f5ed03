import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { fromBufferPromise } from "yauzl";

const MAX_FILES = 50_000;
const MAX_UNPACKED_MIB = 256;

/**
 * Unpacks a zip into `dir` and returns the names of its files. yauzl refuses absolute paths, `..`, and entries
 * that outgrow their declared size. Links become plain files, so nothing can be written through one.
 */
export async function unpack(zip: Buffer, dir: string, stopped: AbortSignal): Promise<string[]> {
  const archive = await fromBufferPromise(zip);
  if (archive.entryCount > MAX_FILES) throw new Error(`it holds more than ${MAX_FILES} files`);

  const names: string[] = [];
  let bytes = 0;
  for await (const entry of archive.eachEntry()) {
    stopped.throwIfAborted();
    if (entry.fileName.endsWith("/")) continue;
    bytes += entry.uncompressedSize;
    if (bytes > MAX_UNPACKED_MIB * 2 ** 20) throw new Error(`it unpacks to more than ${MAX_UNPACKED_MIB} MiB`);

    const path = join(dir, entry.fileName);
    const mode = (entry.externalFileAttributes >>> 16) & 0o111 ? 0o755 : 0o644;
    // For many small files, this is several times quicker than the thread pool.
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, await buffer(await archive.openReadStreamPromise(entry)), { mode });
    names.push(entry.fileName);
  }
  if (names.length === 0) throw new Error("it holds no files");
  return names;
}
