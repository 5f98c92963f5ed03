// Runs in the program. Each version of a login is a resource of its own, and Pulumi shows a new one nothing of the one that
// it follows. So the program finds that in the stack's state, which is how the lasting role is passed on.
import type { Access } from "../../../src/pod/protocol/sql";
import { SavedStack } from "../../core/saved-stack";
import type { StateEntry } from "../../core/state";
import type { SavedVersion } from "./fields";

interface LoginPlace {
  runner: string;
  instanceId: string;
  database: string;
}

type SavedLogin = StateEntry &
  LoginPlace & { role: string; hasOwnRights?: true; isPrevious?: true; access: Access; markers?: string[] };

/** The versions that the state has of the login whose newest has this URN, in this database. Undefined if it could not be read. */
export async function savedLogins(urn: string, place: LoginPlace): Promise<SavedLogin[] | undefined> {
  const entries = (await SavedStack.current.entries) as SavedLogin[] | undefined;
  const withoutVersion = (text: string): string => text.replace(/\d+$/, "");
  const isOfThisLogin = ({ __sless, runner, instanceId, database }: SavedLogin): boolean =>
    __sless.type === "sless.Login" &&
    instanceId === place.instanceId &&
    database === place.database &&
    // Under an alias the URN differs, and the runner keeps its name.
    (withoutVersion(__sless.urn) === withoutVersion(urn) || runner === place.runner);

  // Where each user has rights of its own, the one in use becomes the lasting role.
  const rank = ({ hasOwnRights, __sless }: SavedLogin): number =>
    (hasOwnRights ? 0 : 4) + (__sless.unfinished ? 0 : 2) + (__sless.urn === urn ? 1 : 0);
  return entries?.filter(isOfThisLogin).sort((a, b) => rank(b) - rank(a) || versionOf(b) - versionOf(a));
}

/** What a version is told of all the saved ones. The first decides the role. */
export function describeVersions(saved: SavedLogin[] | undefined): SavedVersion[] | undefined {
  return saved?.map(({ name, role, access, markers = [], __sless }) => ({
    user: name,
    role,
    markers,
    ...(!__sless.unfinished && { access }),
  }));
}

/**
 * The version that was in use before `current`. One whose last step failed may have been handed out all the same, unless
 * that step was its create; so it comes last.
 */
export function previousVersion(saved: SavedLogin[], current: number): number | undefined {
  const rank = ({ isPrevious, __sless }: SavedLogin): number => (__sless.unfinished ? 0 : 2) + (isPrevious ? 0 : 1);
  const [previous] = saved
    .filter((login) => versionOf(login) !== current)
    .sort((a, b) => rank(b) - rank(a) || versionOf(b) - versionOf(a));
  return previous && versionOf(previous);
}

function versionOf({ __sless }: SavedLogin): number {
  return Number(/\d+$/.exec(__sless.urn)?.[0]);
}
