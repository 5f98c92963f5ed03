#!/usr/bin/env node
// The list of verbs. All of their files load at start-up, so each imports what is heavy in its handler.
import { run } from "./program";
import { backup } from "./verbs/backup";
import { connect } from "./verbs/connect";
import { dev } from "./verbs/dev";
import { doctor } from "./verbs/doctor";
import { env } from "./verbs/env";
import { importVerb } from "./verbs/import";
import { init } from "./verbs/init";
import { invoke } from "./verbs/invoke";
import { local } from "./verbs/local";
import { logs } from "./verbs/logs";
import { platform } from "./verbs/platform";
import { runVerb } from "./verbs/run";
import { sql } from "./verbs/sql";
import { status } from "./verbs/status";

run([init, dev, local, status, logs, invoke, runVerb, connect, sql, backup, env, doctor, importVerb, platform]);
