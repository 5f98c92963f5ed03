import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { quietPort } from "./listen";

/** What stays the same from one run of a cloud to the next. */
export interface Identity {
  id: string;
  ports: { sless: number; nubes: number; s3: number };
  adminPassword: string;
}

/**
 * The folder in which a cloud outlasts its process: Nubes's records, and the data of PostgreSQL and S3. Functions are
 * not kept, since a deployment brings them back in seconds.
 */
export class Home {
  private constructor(
    readonly dir: string,
    readonly identity: Identity,
  ) {}

  static async open(dir: string): Promise<Home> {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    const file = join(dir, "identity.json");
    const ports = { sless: await quietPort(), nubes: await quietPort(), s3: await quietPort() };
    const fresh: Identity = { id: randomUUID(), ports, adminPassword: randomBytes(18).toString("hex") };
    // Of two that start at once, the second fails here, or at the first one's port.
    if (!existsSync(file)) writeFileSync(file, JSON.stringify(fresh), { flag: "wx" });
    return new Home(dir, JSON.parse(readFileSync(file, "utf8")) as Identity);
  }

  /** So that a later run that is given no port has the same URLs. */
  keepPort(sless: number): void {
    this.identity.ports.sless = sless;
    this.write("identity", this.identity);
  }

  read<T>(name: string): T | undefined {
    const file = join(this.dir, `${name}.json`);
    return existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as T) : undefined;
  }

  /** Whole or not at all, whenever the process is killed. */
  write(name: string, value: unknown): void {
    writeFileAtomic.sync(join(this.dir, `${name}.json`), JSON.stringify(value));
  }

  folder(name: string): string {
    mkdirSync(join(this.dir, name), { recursive: true });
    return join(this.dir, name);
  }
}
