// The temporary function by which `connect` and its kin reach a database. scripts/build.mjs bundles it.
import { HOST_VARIABLE, PORT_VARIABLE } from "../../protocol/tunnel";
import { tunnelTo } from "./server";

export const app = tunnelTo(process.env[HOST_VARIABLE]!, Number(process.env[PORT_VARIABLE]));
