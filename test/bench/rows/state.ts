import { randomBytes } from "node:crypto";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { appStack } from "../app";
import { openStack, range, type Row } from "../setup";

const bytes = (resource: object) => Buffer.byteLength(JSON.stringify(resource));
/** The engine notes where in the program each resource was declared, which no provider can influence. */
const withoutTrace = (resource: object) => bytes({ ...resource, stackTrace: undefined, sourcePosition: undefined });

const sized = {
  program: 'for (const name of ["small", "large"]) new sless.Function(name, { sourceDir: name });',
  files: () => ({
    "small/handler.js": "exports.handle = () => 1;",
    "large/handler.js": "exports.handle = () => 1;",
    ...Object.fromEntries(range(1000).map((i) => [`large/${i}.txt`, randomBytes(5000).toString("hex")])),
  }),
};

/** State per resource, as `pulumi stack export` gives it, without its indentation. */
export const state: Row = async ({ seed }) => {
  await using cloud = await startLocalCloud({ seed });
  using app = await appStack(cloud.env);
  using pair = await openStack({ program: sized.program, files: sized.files(), env: cloud.env });
  await app.up();
  await pair.up();

  const [ofApp, ofPair] = [await app.resources(), await pair.resources()];
  const [small, large] = ["::small", "::large"].map((name) => ofPair.find(({ urn }) => urn.endsWith(name)));
  return [
    { what: "the app's largest", value: Math.max(...ofApp.map(bytes)), unit: "bytes" },
    { what: "a function of 10 MB in 1,000 files", value: bytes(large), unit: "bytes" },
    { what: "more than a function of one line", value: withoutTrace(large) - withoutTrace(small), unit: "bytes" },
  ];
};
