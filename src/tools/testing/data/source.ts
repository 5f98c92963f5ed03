// Where an environment's rows come from: another stack, a dump, or a folder with a dump for each database.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { Problem } from "../../../base/problem";
import { type Archive, archiveInFile, archiveOfServer } from "../../stack/data/archive";
import { majorVersionOf } from "../../stack/data/programs";
import type { Ways } from "../../stack/data/way";
import { Deployed } from "../../stack/deployed";
import { targetOf } from "../../stack/deployed/database";
import type { Project } from "../../stack/project";
import type { Pulumi } from "../../stack/pulumi";
import { settingsOfStack } from "../../stack/settings";
import { Stack } from "../../stack/stack";

export interface Source {
  /** The names of its databases. A single dump has none. */
  names: string[];
  /** Undefined if it has no database of this name. */
  archiveOf(name: string): Promise<Archive | undefined>;
}

const DUMP = /\.dump$/i;
const LOOKS_LIKE_A_FILE = /^[./~]|\.(dump|sql|gz|tar|backup|pgdump)$/i;

/** Checks all that can be checked before anything is made. `pulumi` has the user's own login and variables. */
export async function openSource(given: string, project: Project, pulumi: Pulumi, ways: Ways): Promise<Source> {
  await majorVersionOf("pg_restore", pulumi.env);
  const found = existsSync(given) ? statSync(given) : undefined;
  if (found?.isFile()) return oneDump(await archiveInFile(given, pulumi.env));
  const dumps = found?.isDirectory() ? readdirSync(given).filter((name) => DUMP.test(name)) : [];
  if (dumps.length > 0) {
    const archives = dumps.map(
      async (file) =>
        [file.replace(DUMP, "").normalize("NFC"), await archiveInFile(join(given, file), pulumi.env)] as const,
    );
    const byName = new Map(await Promise.all(archives));
    return { names: [...byName.keys()], archiveOf: (name) => Promise.resolve(byName.get(name)) };
  }
  if (LOOKS_LIKE_A_FILE.test(given)) throw new Problem(`"${given}" is neither a dump nor a folder of .dump files.`);
  if (!project.dir) throw new Problem("dataFrom needs dir: the folder of the project that the stack belongs to.");
  return ofStack(new Stack(pulumi, project.dir, given), ways);
}

function oneDump(archive: Archive): Source {
  let taker: string | undefined;
  return {
    names: [],
    archiveOf(name) {
      if ((taker ??= name) === name) return Promise.resolve(archive);
      throw new Problem(
        `${archive.shown} is one dump, and the program has several databases, such as ${taker} and ${name}.`,
        {
          next: `Give a folder that has a file for each, named as in ${name}.dump.`,
        },
      );
    },
  };
}

async function ofStack(saved: Stack, ways: Ways): Promise<Source> {
  const { env } = saved.pulumi;
  const stack = new Deployed(...(await Promise.all([saved.resources(), settingsOfStack(saved)])));
  const names = stack.databases.map(({ name }) => name);
  if (names.length === 0) throw new Problem(`the stack "${saved.name}" has no database to copy.`);
  await majorVersionOf("pg_dump", env);
  const archiveOf = async (name: string): Promise<Archive | undefined> => {
    if (!names.includes(name)) return undefined;
    const database = stack.database(name);
    const target = await targetOf(stack, database);
    const way = await ways.to(target, { stack, site: stack.siteNear(database) });
    return archiveOfServer(`${name} of "${saved.name}"`, way, target, env);
  };
  await Promise.all(names.map(archiveOf));
  return { names, archiveOf };
}
