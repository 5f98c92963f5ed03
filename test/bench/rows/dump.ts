// A dump through the platform, behind a proxy that holds every request and reply whole, beside a direct one.
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { startFarDatabase } from "../../support/far-database";
import { cleanEnv } from "../../support/project";
import { median, type Row, seconds } from "../setup";

const ROWS =
  "SELECT n, md5(n::text) || md5((-n)::text) || md5((n * 7)::text) AS text FROM generate_series(1, 1920000) n";

/** Of the tunnel's process, at its highest, files' pages included. */
function peakMegabytes(): number {
  const read = (pid: string, file: string) => {
    try {
      return readFileSync(`/proc/${pid}/${file}`, "latin1");
    } catch {
      return "";
    }
  };
  const pods = readdirSync("/proc").filter((pid) => read(pid, "environ").includes("TUNNEL_PORT="));
  return Math.max(...pods.map((pid) => Number(/VmHWM:\s*(\d+)/.exec(read(pid, "status"))![1]) / 1024));
}

export const dump: Row = async () => {
  await using far = await startFarDatabase();
  const login = await far.newDatabase(`CREATE TABLE big AS ${ROWS}`);
  const way = await far.open();
  const through = way.variables(login, cleanEnv());
  const direct = { ...through, PGPORT: String(far.address.port), PGSSLMODE: "require" };
  const file = join(tmpdir(), `sless-bench-${process.pid}.dump`);
  const time = (env: object, ...args: string[]) =>
    seconds(() => execa("pg_dump", [...args, "-f", file], { env, extendEnv: false }));
  const figures = [];
  for (const [what, ...args] of [["plain SQL"], ["-Fc, which compresses", "-Fc"]]) {
    const pairs = [];
    while (pairs.length < 3) pairs.push([await time(direct, ...args), await time(through, ...args)]);
    const [straight, ours] = [0, 1].map((index) => median(pairs.map((pair) => pair[index])));
    figures.push(
      { what: `${what}: the file`, value: statSync(file).size / 1e6, unit: "MB" },
      { what: `${what}: directly`, value: straight, unit: "s" },
      { what: `${what}: through the platform`, value: ours, unit: "s" },
      { what: `${what}: the ratio`, value: ours / straight, unit: "x", goal: { atMost: 2 } },
    );
  }
  figures.push({ what: "the function's peak memory", value: peakMegabytes(), unit: "MB", goal: { under: 128 } });
  const tenTimes = "COPY (SELECT big.* FROM generate_series(1, 10), big) TO STDOUT";
  await execa("psql", ["-c", tenTimes], { env: through, extendEnv: false, stdout: "ignore" });
  figures.push({ what: "the same, after ten times as much", value: peakMegabytes(), unit: "MB", goal: { under: 128 } });
  rmSync(file);
  await way.close();
  return figures;
};
