// Tells the files that hold keys, credentials a stack's state or a developer's database: by their names, or else by how they start.
import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { basename } from "node:path";

const HEAD_BYTES = 64 * 1024;

const anyOf = (names: string[]): RegExp => new RegExp(`^(${names.join("|")})$`, "i");

/** Files or folders of infrastructure tools, which no function reads. */
const STATE = anyOf([
  String.raw`\.(git|hg|svn|pulumi|pulumi-sless|terraform)`,
  String.raw`Pulumi(\..+)?\.ya?ml`,
  String.raw`.*\.tfstate(\..+)?|terraform\.tfstate\.d|(.*\.)?tfplan|.*\.tfvars(\.json)?`,
]);

const CREDENTIALS = anyOf([
  String.raw`\.(ssh|aws|azure|gnupg|kube)`,
  String.raw`\.env.*|\.dev\.vars.*|(?!(.*[._-])?(example|sample|template)\.env$).*\.env`,
  String.raw`id_(rsa|dsa|ecdsa|ed25519)(_sk)?`,
  String.raw`(?!.*(trust|cacerts)).*\.(p12|pfx|jks|keystore|ppk|kdbx|keytab)`,
  String.raw`\.pgpass|pgpass\.conf|[._]netrc|\.git-credentials|\.htpasswd|\.(s3cfg|boto|vault-token|dockercfg|terraformrc)`,
  String.raw`(.*\.)?kubeconfig|\.\w+_history`,
  String.raw`.*\.(db|sqlite3?)-(wal|shm|journal)`,
]);

/** Settings that may or may not hold a login. */
const SETTINGS = anyOf([
  String.raw`\.npmrc|\.yarnrc(\.yml)?|\.?bunfig\.toml|\.pypirc|pip\.(conf|ini)|auth\.(toml|json)|\.?my\.cnf|\.?pg_service\.conf`,
  String.raw`(.*[._-])?(credentials|secrets?)(\.\w+)?\.(json|ya?ml|toml|ini)|credentials|client_secret.*\.json`,
]);
/** A value that is written out, and not taken from a variable as in ${NPM_TOKEN}. */
const LOGIN =
  /^(?!\s*[#;]).*?((token|_auth|authident|password|secret|(secret|api|access)_?key)["']?[ \t]*[=: ][ \t]*["']?[^\s"'$=:{[]|:\/\/[^\s/:@]+:[^\s/@$][^\s/@]*@)/im;

/** Code and pages are not looked into: one that quotes a key is still the app. */
const MAY_HOLD_A_KEY =
  /^\.?[^.]*$|\.(pem|key|priv|private|crt|cer|p8|pk8|asc|gpg|ovpn|txt|json|ya?ml|toml|ini|conf|cfg|bak|backup|old|orig|db3?|sqlite3?)$|^id_/i;
const KEY_OR_STATE = [
  /-----BEGIN [A-Z\d ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn]|[\w-]+: [^\n\\]*[\n\\]n?)*[A-Za-z\d+/]{40}/,
  /^AGE-SECRET-KEY-1/m,
  /^\s*aws_secret_access_key\s*=\s*[\w+/]/im,
  /^\s*client-key-data: *\S/m,
  /^(?=[^]*^kind: Config\s)[^]*^\s+token: *\S/my,
  /"auths"\s*:\s*\{[^]*?"auth"\s*:\s*"[^"]/,
  /^(?=[^]*"type"\s*:\s*"authorized_user")[^]*"refresh_token"/,
  /^(?=[^]*"terraform_version"\s*:)[^]*"lineage"\s*:/,
  /"urn"\s*:\s*"urn:pulumi:|"encryptionsalt"\s*:/,
  // Django, Flask and Prisma start with one in the app's folder, and it has the users' password hashes.
  /^SQLite format 3/,
];
const PUBLIC_PART = /^\s*(-----BEGIN [A-Z ]*(PUBLIC KEY|CERTIFICATE)|ssh-\w+ )/;

export const isStateName = (name: string): boolean => STATE.test(name);

/** Of a file or a folder. */
export const isCredentialName = (name: string): boolean => STATE.test(name) || CREDENTIALS.test(name);

export function holdsCredentials(file: string): boolean {
  const name = basename(file);
  const isSettings = SETTINGS.test(name);
  if (!isSettings && !MAY_HOLD_A_KEY.test(name)) return false;
  // A read would wait on a pipe or a socket.
  if (!existsSync(file) || !statSync(file).isFile()) return false;
  const text = headOf(file);
  if (text.startsWith("#!")) return false;
  if (KEY_OR_STATE.some((sign) => text.search(sign) >= 0)) return true;
  return isSettings ? LOGIN.test(text) : /\.key$/i.test(name) && text !== "" && !PUBLIC_PART.test(text);
}

/** Without such a file, the build would look for the team's packages in the public registry, where anyone may have them. */
export function choosesRegistry(file: string): boolean {
  return basename(file) === ".npmrc" && /^\s*(@[^\s:]+:)?registry\s*=(?!.*registry\.npmjs\.org)/m.test(headOf(file));
}

function headOf(file: string): string {
  const bytes = Buffer.allocUnsafe(HEAD_BYTES);
  const descriptor = openSync(file, "r");
  try {
    // With no zero bytes and no BOM, UTF-16 reads as well as UTF-8.
    const text = bytes.toString("latin1", 0, readSync(descriptor, bytes));
    return text.replaceAll("\0", "").replace(/^[\x80-\xff]+/, "");
  } finally {
    closeSync(descriptor);
  }
}
