// Whether a command needs Node's image or Python's. An image has only one of them.
import { posix } from "node:path";
import { SourceError } from "../files/error";
import type { Folder } from "../files/folder";
import type { Call } from "./shell";

const FAMILIES = {
  nodejs: {
    programs: /^(node|npm|npx|yarn|pnpm|knex|sequelize|typeorm|prisma|.*\.[cm]?js)$/,
    manifests: /^package\.json$/,
    sources: /^[^/]*\.[cm]?js$/,
  },
  python: {
    programs:
      /^(python[\d.]*|gunicorn|uvicorn|hypercorn|daphne|granian|uwsgi|waitress-serve|flask|fastapi|django-admin|alembic|streamlit|.*\.py)$/,
    manifests: /^(requirements\.txt|pyproject\.toml|Pipfile|manage\.py)$/,
    sources: /^[^/]*\.py$/,
  },
};

export type Family = keyof typeof FAMILIES;

const NAMES = Object.keys(FAMILIES) as Family[];

export const familyOfRuntime = (runtime: string): Family | undefined => NAMES.find((name) => runtime.startsWith(name));

export function familyOfPrograms(calls: Call[]): Family | undefined {
  return NAMES.find((name) => calls.some(({ program }) => FAMILIES[name].programs.test(posix.basename(program))));
}

/** By the programs that the command runs; failing that, by the folder's manifests; and last by its code. */
export function findFamily(folder: Folder, calls: Call[], shownStart: string): Family {
  const programs = calls.map(({ program }) => posix.basename(program));
  const paths = folder.files.map(({ path }) => path);
  const signs = { programs, manifests: paths, sources: paths };
  for (const sign of ["programs", "manifests", "sources"] as const) {
    const found = NAMES.flatMap((family) => {
      const text = signs[sign].find((one) => FAMILIES[family][sign].test(one));
      return text ? { family, text } : [];
    });
    if (found.length === 1) return found[0]!.family;
    if (found.length === 0) continue;
    const both = found.map(({ text }) => text).join(" and ");
    throw inDoubt(sign === "programs" ? `${shownStart} runs both ${both}` : `"${folder.shown}" has both ${both}`);
  }
  throw inDoubt(`Neither ${shownStart} nor the files of "${folder.shown}" show its language`);
}

/** A Python app's package.json is often for its assets, and its "start" then watches those. */
export function refuseIfAlsoPython(folder: Folder): void {
  const manifest = folder.files.find(({ path }) => FAMILIES.python.manifests.test(path));
  if (!manifest) return;
  throw new SourceError(
    "runtime",
    `"${folder.shown}" has a "start" in its package.json, but also ${manifest.path}. For that script, set runtime to ` +
      `"nodejs20". For a Python app, set command to what starts it, such as "gunicorn mysite.wsgi".`,
  );
}

function inDoubt(cause: string): SourceError {
  return new SourceError("runtime", `${cause}, and a function has Node or Python. Set runtime to say which.`);
}
