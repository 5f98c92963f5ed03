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

type SavedLogin = StateEntry & LoginPlace & { role: string; hasOwnRights?: true; access: Access; markers?: string[] };

/**
 * The versions that the state has of the login whose newest has this URN, in this database. The first decides the role.
 * Undefined if the state could not be read.
 */
export async function savedVersions(urn: string, place: LoginPlace): Promise<SavedVersion[] | undefined> {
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
  return entries
    ?.filter(isOfThisLogin)
    .sort((a, b) => rank(b) - rank(a) || b.__sless.urn.localeCompare(a.__sless.urn, "en", { numeric: true }))
    .map(({ name, role, access, markers = [], __sless }) => ({
      user: name,
      role,
      markers,
      ...(!__sless.unfinished && { access }),
    }));
}
