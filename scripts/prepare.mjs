// npm's `prepare`. An install from a git URL runs it several times over, and only the first needs to build.
import { build } from "./setup.mjs";

await build();
