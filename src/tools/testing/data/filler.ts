// Fills an environment's databases while Pulumi runs. Its program asks for each one as soon as that exists, and lets
// nothing use it until the answer has come (providers/core/throwaway.ts).
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { decodeText } from "../../../artifact/files/text";
import { FILLED, type FillRequest } from "../../../base/fill";
import { Problem } from "../../../base/problem";
import { explain, keepSecret } from "../../../base/redact";
import { sha256 } from "../../../base/sha256";
import { copyInto } from "../../stack/data/copy";
import { type WayOptions, Ways } from "../../stack/data/way";
import type { Project } from "../../stack/project";
import type { Pulumi } from "../../stack/pulumi";
import { openSource, type Source } from "./source";

/** What an environment remembers of its data, from one command to the next. */
export interface DataRecord {
  /** As it was given. */
  source?: string;
  /** A short digest of each database that has had its turn. */
  filled: string[];
}

interface Parts {
  record: DataRecord & { source: string };
  save(record: DataRecord): Promise<void> | void;
  project: Project;
  /** With the user's own login and variables. */
  pulumi: Pulumi;
  /** The way to the environment's databases. */
  through(): Promise<WayOptions["through"]>;
  say(line: string): void;
}

const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

export class Filler {
  private readonly path = `/${randomUUID()}`;
  private readonly ways = new Ways();
  private source?: Promise<Source>;
  /** The databases that the present deployment has asked for, each with whether the source lacks it. */
  private readonly asked = new Map<string, { name: string; isLeftEmpty: Promise<boolean> }>();
  private readonly server = createServer((request, response) => {
    if (request.url !== this.path) return void response.writeHead(404).end();
    const answer = json(request).then((body) => this.answer(body as FillRequest));
    void answer.then(() => FILLED, explain).then((text) => response.end(text));
  });

  constructor(private readonly parts: Parts) {}

  /** Returns the URL for the program. */
  async listen(): Promise<string> {
    await once(this.server.listen(0, "127.0.0.1").unref(), "listening");
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${this.path}`;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  async during(deploy: () => Promise<void>): Promise<void> {
    const { record, save } = this.parts;
    const isFirst = record.filled.length === 0;
    this.asked.clear();
    try {
      await save(record);
      // So that a wrong name or an old pg_dump fails before anything is made.
      if (isFirst) await this.openSource();
      await deploy();
      if (isFirst) await this.requireMatch();
      record.filled = [...this.asked.keys()];
    } finally {
      await this.ways.close().catch((error: unknown) => this.parts.say(explain(error)));
      await Promise.allSettled([...this.asked.values()].map(({ isLeftEmpty }) => isLeftEmpty));
      this.source = undefined;
      await save(record);
    }
  }

  private openSource(): Promise<Source> {
    const { record, project, pulumi } = this.parts;
    return (this.source ??= openSource(record.source, project, pulumi, this.ways));
  }

  private async requireMatch(): Promise<void> {
    const asked = [...this.asked.values()];
    if ((await Promise.all(asked.map(({ isLeftEmpty }) => isLeftEmpty))).includes(false)) return;
    const { names } = await this.openSource();
    const ours = asked.map(({ name }) => name).join(", ") || "no Database";
    throw new Problem(
      `nothing was copied: the program has ${ours}, and "${this.parts.record.source}" has ${names.join(", ") || "one dump"}.`,
      {
        next: "Databases are matched by their names in the program.",
      },
    );
  }

  private async answer(request: FillRequest): Promise<void> {
    const key = sha256(request.generation).slice(0, 8);
    if (!this.asked.has(key)) this.asked.set(key, { name: request.name, isLeftEmpty: this.fill(key, request) });
    await this.asked.get(key)!.isLeftEmpty;
  }

  private async fill(key: string, { name, target, mask: path }: FillRequest): Promise<boolean> {
    const { record, pulumi, through, say } = this.parts;
    if (record.filled.includes(key)) return false;
    keepSecret(target.password);
    if (path !== undefined && !existsSync(path)) throw new Problem(`its mask, "${path}", is not there.`);
    const mask = path === undefined ? undefined : decodeText(readFileSync(path), path);
    const archive = await (await this.openSource()).archiveOf(name);
    if (!archive) {
      say(`${name} starts empty, since "${record.source}" has no database of that name.`);
      return true;
    }
    say(`Copying ${archive.shown} to ${name}.`);
    const way = await this.ways.to(target, await through());
    const progress = (bytes: number): void => say(`Copying to ${name}: ${megabytes(bytes)} so far.`);
    const size = await copyInto({ archive, way, login: target, mask, env: pulumi.env, progress });
    record.filled.push(key);
    say(`Copied ${megabytes(size)} to ${name}${mask === undefined ? "" : ", and masked it"}.`);
    return false;
  }
}
