import { randomBytes } from "node:crypto";
import { sha256 } from "../../base/sha256";
import { WRAPPER_ENTRYPOINT } from "../../pod/protocol/wrapper";
import { hashFiles, prepareZip } from "../files/archive";
import { wrap } from "../node/wrap";
import type { Build, BuildRequest } from "../shared/builder";
import { readRunner } from "../shared/runner";

const FILE = "tunnel.js";

/** The function that carries TCP to a database, for the callers who have `token`. */
export async function build({ token }: BuildRequest): Promise<Build> {
  const uploadId = randomBytes(6).toString("hex");
  const shipped = [{ path: FILE, bytes: readRunner("tunnel") }];
  const settings = { uploadId, tokenHash: sha256(token!), app: { file: FILE, shownFile: FILE, name: "handle" } };
  return {
    runtime: "nodejs20",
    entrypoint: WRAPPER_ENTRYPOINT,
    codeHash: hashFiles("sless-tunnel", shipped),
    traits: { hasWrapper: true },
    uploadId,
    zip: prepareZip(await wrap({ shipped }, { settings }), "the tunnel"),
  };
}
