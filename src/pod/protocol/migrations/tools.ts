// What is particular to another migration tool. The runner needs it too: for the tool's ledger, and for the markers in a
// file whose placeholders it has filled in. Every tool's file names and markers count in every folder. Only the order of
// a folder's files needs to know whose it is, and that is in src/artifact/migrations/layouts.ts.

export interface Tool {
  name: string;
  /** It keeps a list of its files, so their names raise no doubt. */
  hasJournal?: true;
  /** Matched against a file's path. */
  files?: Partial<Record<"undo" | "repeatable" | "snapshot" | "metadata", RegExp>>;
  /** A file beside a migration that can turn its transaction off. */
  sidecar?: { path(migration: string): string; noTransaction: RegExp };
  markers?: Markers;
  /** Matched against a file's text. The tool that wrote it reads no subfolder. */
  flatFolder?: RegExp;
  /** Whether the tool would fill in the `${name}` in this file. */
  fillsIn?(file: FileText): boolean;
  /** A condition or a template in this file, which only the tool itself could work out. */
  findCondition?(file: FileText): string | undefined;
  ledger?: ForeignLedger;
}

export interface FileText {
  name: string;
  text: string;
  /** Of Flyway's file of settings beside it, or empty. */
  settings: string;
  /** The tool whose layout its folder has, if that is more than numbered files. */
  owner?: Tool;
}

/** Matched against a comment in lower case, without the dashes and other decoration around it. */
export interface Markers {
  up?: RegExp;
  down?: RegExp;
  /** Ends a statement, with or without a semicolon. */
  separator?: RegExp;
  noTransaction?: RegExp;
  snapshot?: RegExp;
  /** Any of the tool's markers that must not be ignored. One that is none of the above is refused. */
  reserved?: RegExp;
}

export interface ForeignLedger {
  /** In any schema. Several tools share a name, so it must also have this column. */
  table: string;
  column: string;
  /**
   * A row for each migration that it records, from a table called `ledger`: its `id`, whether it `failed` half way,
   * and whether it `covers` all earlier ones too.
   */
  query: string;
  /** The `id` that it would have for a file. */
  idOf(file: { name: string; id?: string }): string | undefined;
}

const leadingNumber: ForeignLedger["idOf"] = ({ name }) => /^\d+/.exec(name)?.[0];

const LIQUIBASE_CONDITION =
  /(?<=^[ \t]*--[ \t]*(?:changeset|liquibase formatted sql)\b.*\s)(?:(?:ignore|runAlways):\s*"?true|(?:contexts?|contextFilter|labels):\s*\S+|dbms:\s*(?!"?(?:postgresql|all)"?(?:\s|$))\S+)|^[ \t]*--[ \t]*(?:precondition-[\w-]+|ignoreLines:\S*)/im;
const LIQUIBASE_FILE = /^[ \t]*--[ \t]*(liquibase formatted sql|changeset[ \t]+\S+:\S)/im;
/** An action of a Go template. Not '{{1,2},{3,4}}', which is an array, nor "Hello {{name}}", which is a row's text. */
const GO_TEMPLATE =
  /\{\{-?\s*(?:\.[A-Za-z_]|\$\w|\/\*|["`].*?["`]\s*\||(?:template|include|define|block|env|expandenv|default|printf|if|range|with)\s)[^}\n]{0,60}(?:\}\})?/;

export const TOOLS: Tool[] = [
  {
    name: "Drizzle",
    hasJournal: true,
    files: { metadata: /(^meta\/.*|\/snapshot\.json)$/ },
    markers: { separator: /^> statement-breakpoint$/ },
    ledger: {
      table: "__drizzle_migrations",
      column: "created_at",
      // A journal has that time itself. From Drizzle 1.0 on, it is in the name of the file's folder.
      query: `SELECT unnest(ARRAY[created_at::text,
        to_char(to_timestamp(created_at / 1000) AT TIME ZONE 'UTC', 'YYYYMMDDHH24MISS')]), false, false FROM ledger`,
      idOf: (file) => file.id ?? leadingNumber(file),
    },
  },
  {
    name: "Prisma",
    ledger: {
      table: "_prisma_migrations",
      column: "migration_name",
      query: "SELECT migration_name, finished_at IS NULL, false FROM ledger WHERE rolled_back_at IS NULL",
      idOf: ({ name }) => name.split("/")[0],
    },
  },
  {
    name: "Flyway",
    files: {
      undo: /(^|\/)U\d[\d._]*__[^/]*$/i,
      repeatable: /(^|\/)R__[^/]*$/i,
      snapshot: /(^|\/)B\d[\d._]*__[^/]*$/,
      metadata: /\.sql\.conf$/,
    },
    sidecar: { path: (migration) => `${migration}.conf`, noTransaction: /^\s*executeInTransaction\s*=\s*false/im },
    fillsIn: ({ name }) => /(^|\/)([VB]\d[\d._]*|R)__[^/]*$/i.test(name),
    findCondition: ({ settings }) => /^[ \t]*shouldExecute\s*=(?!\s*true\s*$).*/im.exec(settings)?.[0],
    ledger: {
      table: "flyway_schema_history",
      column: "installed_rank",
      query: `SELECT version, NOT success, type LIKE '%BASELINE'
        FROM (SELECT DISTINCT ON (version) * FROM ledger ORDER BY version, installed_rank DESC) latest
        WHERE version IS NOT NULL AND type !~ '^(UNDO|DELETE|SCHEMA)'`,
      idOf: ({ name }) => /(?:^|\/)[VB](\d+(?:[._]\d+)*)__/i.exec(name)?.[1]!.replaceAll("_", "."),
    },
  },
  {
    name: "Diesel",
    files: { metadata: /\/metadata\.toml$/ },
    sidecar: {
      path: (migration) => migration.replace(/[^/]*$/, "metadata.toml"),
      noTransaction: /^\s*run_in_transaction\s*=\s*false/m,
    },
    ledger: {
      table: "__diesel_schema_migrations",
      column: "version",
      query: "SELECT version, false, false FROM ledger",
      idOf: ({ name }) => name.split(/[_/]/)[0]!.replaceAll("-", ""),
    },
  },
  {
    name: "Atlas",
    markers: {
      up: /^migration\.sql$/,
      down: /^down\.sql$/,
      noTransaction: /^atlas:txmode none$/,
      snapshot: /^atlas:checkpoint\b/,
      // A check guards data, and running it as plain SQL would ignore its answer.
      reserved: /^(atlas:delimiter\b|checks(\/\S+)?\.sql$)/,
    },
    ledger: {
      table: "atlas_schema_revisions",
      column: "applied",
      // The first row may be a baseline or a checkpoint.
      query: "SELECT version, applied < total, version = min(version) OVER () FROM ledger WHERE version !~ '^[.]'",
      idOf: ({ name }) => name.replace(/\.sql$/, "").split("_")[0],
    },
  },
  {
    name: "goose",
    flatFolder: /^\s*--\s*\+ ?goose up/im,
    markers: {
      up: /^\+ ?goose up$/,
      down: /^\+ ?goose down\b/,
      separator: /^\+ ?goose statement(begin|end)$/,
      noTransaction: /^\+ ?goose no transaction$/,
      reserved: /^\+ ?goose\b(?! envsub off$)|^goose:? ?(up|down)$/,
    },
    ledger: {
      table: "goose_db_version",
      column: "version_id",
      query: `SELECT version_id, false, false
        FROM (SELECT DISTINCT ON (version_id) * FROM ledger ORDER BY version_id, id DESC) latest
        WHERE is_applied AND version_id > 0`,
      idOf: leadingNumber,
    },
  },
  {
    name: "golang-migrate",
    ledger: {
      table: "schema_migrations",
      column: "dirty",
      query: "SELECT version, dirty, true FROM ledger",
      idOf: leadingNumber,
    },
  },
  {
    name: "dbmate or Supabase",
    flatFolder: /^\s*--\s*migrate ?: ?up/im,
    markers: {
      up: /^migrate ?: ?up( \S+:\S+)*$/,
      down: /^migrate ?: ?down\b/,
      noTransaction: /^migrate ?: ?up .*transaction:false/,
      reserved: /^migrate:\S|^migrate[ _-](up|down)$/,
    },
    ledger: {
      table: "schema_migrations",
      column: "version",
      query: "SELECT version, false, false FROM ledger",
      idOf: leadingNumber,
    },
  },
  {
    name: "sqlx",
    markers: { noTransaction: /^no-transaction$/ },
    ledger: {
      table: "_sqlx_migrations",
      column: "success",
      query: "SELECT version, NOT success, false FROM ledger",
      idOf: leadingNumber,
    },
  },
  {
    name: "sql-migrate",
    flatFolder: /^\s*--\s*\+ ?migrate up/im,
    markers: {
      up: /^\+ ?migrate up( notransaction)?$/,
      down: /^\+ ?migrate down\b/,
      separator: /^\+ ?migrate statement(begin|end)$/,
      noTransaction: /^\+ ?migrate up notransaction$/,
      reserved: /^\+ ?migrate\b/,
    },
    ledger: {
      table: "gorp_migrations",
      column: "id",
      query: "SELECT id, false, false FROM ledger",
      idOf: ({ name }) => name,
    },
  },
  {
    name: "tern",
    flatFolder: /^-+ create above ?\/ ?drop below/im,
    // In another tool's folder it is data, such as the text of an email.
    findCondition: ({ text, owner }) => (owner ? undefined : GO_TEMPLATE.exec(text)?.[0]),
    markers: { down: /^create above ?\/ ?drop below$/, noTransaction: /^tern: disable-tx$/ },
  },
  {
    name: "Liquibase",
    fillsIn: ({ text }) => LIQUIBASE_FILE.test(text),
    findCondition: ({ text }) => (LIQUIBASE_FILE.test(text) ? LIQUIBASE_CONDITION.exec(text)?.[0] : undefined),
  },
  {
    name: "MyBatis Migrations",
    markers: { down: /^@undo$/ },
    fillsIn: ({ text }) => /^--\s*\/\/\s*@undo/im.test(text),
  },
  // Its markers are plain English, so it comes last: in a file with another tool's markers they are comments.
  {
    name: "node-pg-migrate",
    flatFolder: /^\s*--\s*up migration\s*$/im,
    markers: { up: /^up migration$/, down: /^down migration$/ },
    ledger: {
      table: "pgmigrations",
      column: "run_on",
      query: "SELECT name, false, false FROM ledger",
      idOf: ({ name }) => name.replace(/(\.up)?\.sql$/, ""),
    },
  },
];

/** Whether some tool gives this meaning to the file's name. */
export function isFile(kind: keyof NonNullable<Tool["files"]>, path: string): boolean {
  return TOOLS.some(({ files }) => files?.[kind]?.test(path));
}
