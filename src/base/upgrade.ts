// The only file that knows what an earlier release saved in a stack. The provider, the program and the command line each
// call `upgrade` as they read the state, so the rest of the code sees one format. Where the old state does not tell
// something, that becomes a fact with a name of its own.
//
// To change what is saved: raise STATE_FORMAT, add a step here, and put a state of the last release in test/fixtures.

/** A release refuses a resource whose format is higher than its own. */
export const STATE_FORMAT = 2;

type Props = Record<string, unknown>;
type Stored = Props & { __sless: Props & { type: string; format: number } };

/** Brings a resource's outputs, or its inputs, to the current format. It is pure, and leaves anything else as it is. */
export function upgrade<T extends object>(props: T): T {
  const stored = props as Stored;
  // The inputs of format 1 did not give their format. A lookup has no site, and nothing of it is kept between runs.
  if (!stored.__sless || !stored.site || stored.__sless.format >= STATE_FORMAT) return props;
  return fromFormat1(stored) as T;
}

/** Format 1 is that of releases 0.1.0 and 0.2.0. */
function fromFormat1(stored: Stored): Stored {
  const { type, requestedName, drifted } = stored.__sless;
  // The outputs of 0.1.0 did not list what refreshes had read.
  const hasUnlistedDrift = (requestedName !== undefined && !drifted) || undefined;
  const upgraded = {
    ...stored,
    ...CHANGES_SINCE_FORMAT_1[type]?.(stored),
    __sless: { ...stored.__sless, format: 2, hasUnlistedDrift },
  };
  // Pulumi cannot marshal an undefined.
  return JSON.parse(JSON.stringify(upgraded)) as Stored;
}

/** By type, the values to set. An undefined one is removed. */
const CHANGES_SINCE_FORMAT_1: Record<string, (stored: Stored) => Props> = {
  // Each user of a login had rights of its own, and no role that its versions share.
  "sless.Login": ({ name }) => ({ role: name, hasOwnRights: true }),
  "sless.Function": ofWorkload,
  "sless.Service": ofWorkload,
  "sless.Job": () => ({ planHash: undefined, migrations: undefined }),
  "nubes.Postgres": ofInstance,
  "nubes.Instance": ofInstance,
};

/** No hash covered all of its zip, which had neither today's wrapper nor a run key. So it is built once more. */
function ofWorkload({ sourceKind: kind, sourceDir, seedFile }: Stored): Props {
  const isMigrations = kind === "migrations" || undefined;
  return {
    ...(kind !== undefined && { code: { kind, dir: isMigrations && sourceDir, seedFile }, sourceDir: undefined }),
    artifact: { hash: "", mayHaveIgnoredFiles: true, getsDatabase: isMigrations },
    sourceKind: undefined,
    seedFile: undefined,
    planHash: undefined,
  };
}

/** "suspend" was also saved for an instance with no `onDelete` at all. */
function ofInstance({ onDelete }: Stored): Props {
  return { suspendMayBeDefault: onDelete === "suspend" || undefined };
}
