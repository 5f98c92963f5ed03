import type { SavedResource } from "../testing/stack";

/** The key by which Pulumi's state marks a secret. */
const SECRET_MARK = "4dabf18193072939515e22adb298388d";

function output({ outputs }: SavedResource, name: string): string {
  const value = outputs?.[name] as Record<string, string> | undefined;
  return String((value?.[SECRET_MARK] ? JSON.parse(value.plaintext!) : value) ?? "");
}

/** A row for each URL and each database of a stack, whether or not the program exports it. */
export function addressesOf(resources: SavedResource[]): [name: string, address: string][] {
  const ofType = (...types: string[]): SavedResource[] =>
    resources.filter(({ type }) => types.some((wanted) => type === `pulumi-nodejs:dynamic/${wanted}`));
  const label = ({ urn }: SavedResource): string => urn.split("::").slice(3).join("::");

  const urls = ofType("sless:Trigger", "sless:Service").map((one): [string, string] => [
    label(one),
    output(one, "url"),
  ]);
  const databases = ofType("nubes:PostgresDatabase").map((database): [string, string] => {
    const [instanceId, owner] = [output(database, "instanceId"), output(database, "owner")];
    const instance = ofType("nubes:Postgres").find(({ id }) => id === instanceId);
    const user = ofType("nubes:PostgresUser").find(
      (one) => output(one, "instanceId") === instanceId && output(one, "name") === owner,
    );
    if (!instance || !user) return [label(database), ""];
    const login = `${escape(owner)}:${escape(output(user, "password"))}`;
    const server = `${output(instance, "host")}:${output(instance, "port")}`;
    return [label(database), `psql 'postgresql://${login}@${server}/${escape(output(database, "name"))}'`];
  });
  return [...urls, ...databases].filter(([, address]) => address !== "");
}

/** For a URL between a shell's single quotes. */
function escape(text: string): string {
  return encodeURIComponent(text).replaceAll("'", "%27");
}
