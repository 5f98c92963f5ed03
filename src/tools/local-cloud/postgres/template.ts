// What every PostgreSQL server starts from. It takes most of a second to make, so it is kept for each user between clouds.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { cacheFolder } from "../base/cache";
import type { GuardedFolder } from "../base/guarded-folder";
import { ADMIN } from "./server";

/** The admin gets its password only in each copy. */
const INITIALISE = `"$1/initdb" -D data -U ${ADMIN} --auth=reject --encoding=UTF8 --locale=C --wal-segsize=1 --no-sync &&
tar -C data -cf data.tar . && echo initialised`;

export interface Template {
  programs: string;
  /** A tar file of a new data folder, where the servers' account can read it. */
  archive: string;
  certificate: { cert: string; private: string };
}

/** `folder` holds the archive for as long as the cloud runs. */
export async function openTemplate(programs: string, folder: GuardedFolder): Promise<Template> {
  const { size, mtimeMs } = statSync(join(programs, "postgres"));
  const id = createHash("sha256").update([programs, size, mtimeMs, INITIALISE].join()).digest("hex").slice(0, 16);
  const dir = cacheFolder("postgres", id);
  const [keptArchive, keptCertificate] = [join(dir, "data.tar"), join(dir, "certificate.json")];
  const archive = join(folder.path, "data.tar");

  if (existsSync(keptArchive) && existsSync(keptCertificate)) {
    // Only a folder in which a script has run is removed.
    await folder.run("echo guarded", [], "guarded");
    folder.write("data.tar", readFileSync(keptArchive));
    return {
      programs,
      archive,
      certificate: JSON.parse(readFileSync(keptCertificate, "utf8")) as Template["certificate"],
    };
  }
  const [, certificate] = await Promise.all([folder.run(INITIALISE, [programs], "initialised"), selfSign()]);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  await writeFileAtomic(keptArchive, readFileSync(archive));
  await writeFileAtomic(keptCertificate, JSON.stringify(certificate));
  return { programs, archive, certificate };
}

async function selfSign(): Promise<Template["certificate"]> {
  // Slow to load, so it loads while `initdb` runs.
  const { generate } = await import("selfsigned");
  const options = { keyType: "ec", algorithm: "sha256", notAfterDate: new Date("2099-01-01") } as const;
  return generate([{ name: "commonName", value: "localhost" }], options);
}
