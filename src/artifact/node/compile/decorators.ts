import { dirname } from "node:path";
import { getTsconfig } from "get-tsconfig";
import { SourceError } from "../../files/error";
import type { Member } from "../packages/members";
import { type Graph, TYPESCRIPT } from "./graph";

const READERS = /reflect-metadata|@abraham\/reflection|@nestjs\/|\btypeorm\b|\binversify\b/;

/** The metadata is the checker's types, which esbuild does not have. Without a `Reflect.metadata`, tsc drops it too. */
export function refuseIfMetadataIsNeeded(graph: Graph, members: Member[]): void {
  const code = [...graph.values()].flatMap(({ bytes, isReached }) => (isReached ? Buffer.from(bytes).toString() : []));
  if (![...members.flatMap(({ packages }) => packages.installed), ...code].some((text) => READERS.test(text))) return;
  const cache = new Map();
  const asksForIt = (file: string): boolean | undefined => {
    try {
      return getTsconfig(dirname(file), undefined, cache)?.config.compilerOptions?.emitDecoratorMetadata;
    } catch {
      // It extends a file that is not installed, which may ask for it.
      return true;
    }
  };
  if (![...graph.keys()].some((file) => TYPESCRIPT.test(file) && asksForIt(file))) return;
  throw new SourceError(
    "sourceDir",
    `"${members[0]!.folder.shown}" has decorators and emitDecoratorMetadata, which esbuild cannot honour: injection and ` +
      `validation by type would find no types. Compile it with tsc, as in build: { command: "tsc", output: "dist" }, and ` +
      `set entrypoint to the JavaScript, as in "dist/handler.handle". If nothing reads the types, turn that option off.`,
    [...graph.keys()],
  );
}
