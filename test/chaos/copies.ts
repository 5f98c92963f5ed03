// Copies a database through the platform while calls are spoilt, and cuts it: it must arrive whole, or fail and leave nothing.
import assert from "node:assert";
import { Socket } from "node:net";
import { archiveOfServer } from "../../src/tools/stack/data/archive";
import { copyInto } from "../../src/tools/stack/data/copy";
import { MISCHIEF } from "../support/buffering-proxy";
import { startFarDatabase } from "../support/far-database";
import { cleanEnv } from "../support/project";
import { diceOf } from "./dice";

const CUTS = ["nothing", "the source's session", "the target's session", "the tunnel's connections"] as const;
const ROWS = `CREATE TABLE a AS SELECT n, repeat(md5(n::text), 8) AS text FROM generate_series(1, 40000) n;
  CREATE TABLE b AS SELECT n, md5(n::text) AS text FROM generate_series(1, 20000) n; CREATE INDEX ON b (n)`;
const DIGEST = `SELECT md5(string_agg(n || text, '' ORDER BY n, text)), (SELECT count(*) FROM pg_indexes WHERE tablename = 'b')
  FROM (TABLE a UNION ALL TABLE b) t`;

export interface CopyRound {
  cut: (typeof CUTS)[number];
  spoilt: number;
  succeeded: boolean;
}

export async function playCopies(seed: number, rounds: number): Promise<CopyRound[]> {
  await using far = await startFarDatabase();
  const { proxy, ask, admin } = far;
  const source = await far.newDatabase(ROWS);
  const expected = await ask(source, DIGEST);
  const way = await far.open();
  const played: CopyRound[] = [];
  try {
    for (let round = 0; round < rounds; round++) {
      const dice = diceOf(seed, `copy ${round}`);
      const [target, cut] = [await far.newDatabase(), CUTS[round % CUTS.length]];
      const endSessionsOf = ({ user }) =>
        ask(admin, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '${user}'`);
      const breakTunnel = () => (way as any).tunnel.streams.forEach((one: Socket) => one.destroy(new Error("cut")));
      const act = {
        nothing() {},
        [CUTS[1]]: () => endSessionsOf(source),
        [CUTS[2]]: () => endSessionsOf(target),
        [CUTS[3]]: breakTunnel,
      }[cut];
      // About 25 MB pass, there and back.
      let untilCut = dice.between(10_000, 20_000_000);
      proxy.watch = ({ length }) => void (untilCut > 0 && (untilCut -= length) <= 0 && act());
      proxy.spoil = () => (dice.chance(0.1) ? dice.pick(MISCHIEF) : undefined);

      const env = cleanEnv();
      const copy = async () =>
        copyInto({
          archive: await archiveOfServer("source", way, source, env),
          way,
          login: target,
          env,
          progress() {},
        });
      const failure = await copy().then(
        () => undefined,
        (error) => error,
      );
      const about = `seed ${seed}, copy ${round}, which cut ${cut}`;
      assert(untilCut <= 0, `${about}: it ended before the cut. ${failure?.message} ${failure?.said}`);
      if (failure) {
        assert.notEqual(cut, "nothing", `${about}: ${failure.message} ${failure.said}`);
        assert.deepEqual(await ask(target, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"), [], about);
      } else assert.deepEqual(await ask(target, DIGEST), expected, about);
      played.push({ cut, spoilt: proxy.done.splice(0).length, succeeded: !failure });
    }
    assert.deepEqual(await ask(source, DIGEST), expected);
    return played;
  } finally {
    proxy.spoil = () => undefined;
    await way.close();
  }
}
