// Writes the package-lock.json of an upload. Each package in it asks for exact versions, and has its peers as plain
// dependencies. So npm finds nothing to resolve, whatever overrides made the team's own lock what it is.
import { SourceError } from "../files/error";
import type { Manifest } from "./packages/manifest";
import type { Edge, Facts, Locked } from "./lock/lock";
import type { Tree } from "./lock/tree";

/** A password, a token in a user's place, or a query. */
export const URL_WITH_LOGIN = /^(git\+)?https?:\/\/([^/]*@|[^#]*\?)|^[\w+]+:\/\/[^/@]*:[^/@]*@/;

export function specOf({ name, to }: Edge): string {
  return to.source ?? (name === to.name ? to.version : `npm:${to.name}@${to.version}`);
}

export function sectionsOf(edges: Edge[]): Pick<Manifest, "dependencies" | "optionalDependencies"> {
  const section = (isRequired: boolean) => {
    const some = edges.filter(({ kind }) => (kind === "required") === isRequired);
    return some.length > 0 ? Object.fromEntries(some.map((edge) => [edge.name, specOf(edge)])) : undefined;
  };
  return { dependencies: section(true), optionalDependencies: section(false) };
}

export const lockedIn = ({ placed }: Tree): Locked[] => [...placed.values()].filter((one) => typeof one !== "string");

interface Options {
  /** The package.json of each folder that has one, by its place. */
  manifests: Map<string, Manifest>;
  /** Whether to keep the URLs of registries' tarballs. Some registries have the token in their path. */
  keepsUrls: boolean;
  factsOf(locked: Locked): Facts;
}

export function writeLock(tree: Tree, { manifests, keepsUrls, factsOf }: Options): string {
  const packages: Record<string, object> = {};
  for (const [place, { name, version, bin, dependencies, optionalDependencies, workspaces, scripts }] of manifests) {
    const hasInstallScript = scripts ? true : undefined;
    packages[place] = { name, version, bin, dependencies, optionalDependencies, workspaces, hasInstallScript };
  }
  for (const [location, locked] of [...tree.placed].sort(([a], [b]) => (a < b ? -1 : 1))) {
    if (typeof locked === "string") {
      packages[location] = { resolved: locked, link: true };
      continue;
    }
    const { name, version, source, resolved, integrity } = locked;
    packages[location] = {
      name: location.endsWith(`node_modules/${name}`) ? undefined : name,
      version,
      resolved: source ?? (keepsUrls && !URL_WITH_LOGIN.test(resolved ?? "") ? resolved : undefined),
      integrity,
      optional: tree.required.has(locked) ? undefined : true,
      ...factsOf(locked),
      ...sectionsOf(tree.edgesOf(locked)),
    };
  }
  return JSON.stringify({ lockfileVersion: 3, requires: true, packages }, null, 2);
}

/** Refuses a package that the platform would not install as the team has it. */
export function checkLocked({ name, isPatched, source = "" }: Locked, shownDir: string): void {
  const refuse = (fault: string): never => {
    throw new SourceError("sourceDir", `"${shownDir}" needs ${name}, ${fault}`);
  };
  if (isPatched) {
    refuse(
      "which your package manager patches, and the platform's npm would install it unpatched. Apply the patch with " +
        'patch-package in a "postinstall" script, or depend on a packed copy, as "file:./<name>.tgz".',
    );
  }
  if (URL_WITH_LOGIN.test(source)) refuse(LOGIN_ADVICE);
  if (source !== "" && !/^(https?|git(\+\w+)?|github|gitlab|bitbucket):/.test(source)) {
    refuse("which the lock takes from this machine for another package. Take it from a registry or a URL.");
  }
}

export const LOGIN_ADVICE =
  "from a URL with a login or a query, and the platform's console shows an upload to anyone. Pack it into the " +
  'folder with `npm pack`, and depend on "file:./<name>.tgz".';
