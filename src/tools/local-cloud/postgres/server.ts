import { randomBytes } from "node:crypto";
import { Client, escapeIdentifier, escapeLiteral } from "pg";
import type { GuardedFolder } from "../base/guarded-folder";

export const HOST = "127.0.0.1";
export const ADMIN = "postgres";

/** Who may connect, besides the administrator. */
export type Access = "tls" | "any" | "none";

/** The operator gives a user flags, and no grants. */
const FLAGS = { app_user: "", ddl_user: "CREATEDB CREATEROLE" };
const ALL_ROWS = "IN ROLE pg_read_all_data, pg_write_all_data";
export type Role = keyof typeof FLAGS;

export function hbaConf(access: Access): string {
  const users = { tls: "hostssl all all all scram-sha-256", any: "host all all all scram-sha-256", none: "" };
  return `host all ${ADMIN} all scram-sha-256\n${users[access]}\n`;
}

/** The operator behind Nubes makes them of letters and digits. These have symbols too, to catch code that mangles them. */
export function newPassword(needsEscaping = true): string {
  const symbols = needsEscaping ? "@/:#?%+&" : ":+&=,;!";
  return `${randomBytes(9).toString("base64url")}${symbols}${randomBytes(9).toString("base64url")}`;
}

/** One running PostgreSQL server, as its administrator sees it. */
export class PostgresServer {
  /** By user, the stored form of the password that it was given. */
  private readonly verifiers = new Map<string, string>();

  constructor(
    private readonly folder: GuardedFolder,
    readonly port: number,
    readonly adminPassword: string,
  ) {}

  /** A URL for `psql` or `pg`. It works whatever the access. */
  adminUrl(database = "postgres"): string {
    return `postgresql://${ADMIN}:${this.adminPassword}@${HOST}:${this.port}/${encodeURIComponent(database)}`;
  }

  /** Returns the password. */
  async createUser(
    name: string,
    role: Role,
    allRows = false,
    password = newPassword(),
    mayExist = false,
  ): Promise<string> {
    const login = `${escapeIdentifier(name)} LOGIN PASSWORD ${escapeLiteral(password)} ${FLAGS[role]}`;
    const exists = mayExist && (await this.has("pg_roles", "rolname", name));
    await this.query(exists ? `ALTER ROLE ${login}` : `CREATE ROLE ${login} ${allRows ? ALL_ROWS : ""}`);
    const [row] = await this.query(`SELECT rolpassword FROM pg_authid WHERE rolname = ${escapeLiteral(name)}`);
    this.verifiers.set(name, row!.rolpassword!);
    return password;
  }

  /** Undoes any change that was made by SQL to the password of a user from `createUser`. */
  async restorePasswords(): Promise<void> {
    if (this.verifiers.size === 0) return;
    const given = escapeLiteral(JSON.stringify(Object.fromEntries(this.verifiers)));
    await this.query(`UPDATE pg_authid SET rolpassword = value FROM json_each_text(${given})
      WHERE rolname = key AND rolpassword IS DISTINCT FROM value`);
  }

  async dropUser(name: string): Promise<void> {
    await this.query(`DROP ROLE IF EXISTS ${escapeIdentifier(name)}`);
    this.verifiers.delete(name);
  }

  async createDatabase(name: string, owner: string): Promise<void> {
    await this.query(`CREATE DATABASE ${escapeIdentifier(name)} OWNER ${escapeIdentifier(owner)}`);
  }

  hasDatabase(name: string): Promise<boolean> {
    return this.has("pg_database", "datname", name);
  }

  async dropDatabase(name: string): Promise<void> {
    await this.query(`DROP DATABASE IF EXISTS ${escapeIdentifier(name)} WITH (FORCE)`);
  }

  /** With `none` the server stays up and refuses its users: a port that it gave up might not be free later. */
  async allow(access: Access): Promise<void> {
    this.folder.write("pg_hba.conf", hbaConf(access));
    await this.query("SELECT pg_reload_conf()");
    if (access === "none") await this.disconnectUsers();
  }

  async disconnectUsers(): Promise<void> {
    await this.query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename <> current_user");
  }

  /** Ends the server and removes its data. */
  remove(): Promise<void> {
    return this.folder.remove();
  }

  private async has(catalogue: string, column: string, name: string): Promise<boolean> {
    return (await this.query(`SELECT FROM ${catalogue} WHERE ${column} = ${escapeLiteral(name)}`)).length > 0;
  }

  private async query(sql: string): Promise<Record<string, string>[]> {
    // Everything is spelled out, since `pg` fills the gaps from the user's PG* variables.
    const client = new Client({
      host: HOST,
      port: this.port,
      user: ADMIN,
      password: this.adminPassword,
      database: "postgres",
      ssl: false,
      options: "-c statement_timeout=0",
    });
    // A server that is removed meanwhile fails the query too, which reports it.
    client.on("error", () => {});
    await client.connect();
    try {
      return (await client.query(sql)).rows;
    } finally {
      await client.end();
    }
  }
}
