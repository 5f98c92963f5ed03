import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import writeFileAtomic from "write-file-atomic";
import type { Project } from "../stack/project";
import type { DataRecord } from "./data/filler";
import { newId } from "./registry";

interface Saved {
  id: string;
  passphrase: string;
  /** The sless endpoint that the state names. */
  endpoint?: string;
  /** The salt of that passphrase, which Pulumi keeps in a stack's config file. */
  encryptionsalt?: string;
  data?: DataRecord;
}

/** The file backend of a local stack that outlasts its process. The caller sees to it that only one process has it. */
export class KeptState {
  readonly name = "dev";
  private readonly file: string;
  private readonly saved: Saved;

  constructor(readonly dir: string) {
    mkdirSync(dir, { recursive: true });
    this.file = join(dir, "stack.json");
    if (!existsSync(this.file)) write(this.file, JSON.stringify({ id: newId(this.name), passphrase: randomUUID() }));
    this.saved = JSON.parse(readFileSync(this.file, "utf8")) as Saved;
  }

  get id(): string {
    return this.saved.id;
  }

  get passphrase(): string {
    return this.saved.passphrase;
  }

  get data(): DataRecord {
    return this.saved.data ?? { filled: [] };
  }

  set data(data: DataRecord) {
    this.save({ data });
  }

  /** Clears what a killed run has left, and points the state at today's port. False if there is no stack yet. */
  resume(project: Project, endpoint: string): boolean {
    const backend = join(this.dir, ".pulumi");
    rmSync(join(backend, "locks"), { recursive: true, force: true });
    for (const file of globSync("**/*.attrs", { cwd: backend, absolute: true, dot: true })) {
      if (statSync(file).size === 0) rmSync(file);
    }
    const [state] = globSync(`stacks/*/${this.name}.json`, { cwd: backend, absolute: true });
    if (state && state !== join(backend, "stacks", project.name, `${this.name}.json`)) {
      throw new Error(
        `${this.dir} was made when the project had another name. Restore that name, or delete the folder.`,
      );
    }
    const earlier = this.saved.endpoint;
    if (state && earlier && earlier !== endpoint) {
      const address = new RegExp(`${earlier.replaceAll(".", "\\.")}\\b`, "g");
      write(state, readFileSync(state, "utf8").replace(address, endpoint));
      rmSync(`${state}.attrs`, { force: true });
    }
    this.save({ endpoint });
    return state !== undefined;
  }

  /** A config file is made anew for each run, and must have the salt of the first. */
  keepSalt(configFile: string): void {
    if (existsSync(configFile)) {
      const { encryptionsalt } = JSON.parse(readFileSync(configFile, "utf8")) as Saved;
      this.save({ encryptionsalt });
    } else writeFileSync(configFile, JSON.stringify({ encryptionsalt: this.saved.encryptionsalt }));
  }

  private save(changes: Partial<Saved>): void {
    write(this.file, JSON.stringify(Object.assign(this.saved, changes)));
  }
}

function write(file: string, text: string): void {
  writeFileAtomic.sync(file, text, { mode: 0o600 });
}
