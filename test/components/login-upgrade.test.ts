// The logins that release 0.2.0 made, on a live stack of that release.
import { expect, test } from "vitest";
import { column, openReleased } from "../support/released";

test("they keep the rights that they have, whether or not the upgrade also rotates them", async () => {
  const { project, program, released } = await openReleased("0.2.0");
  const { owner, writer, reader } = released.databases;
  const roles = [writer, reader].map((url) => new URL(url).username);
  await column(
    owner,
    `DO $$ BEGIN
      CREATE TABLE hidden (); REVOKE ALL ON hidden FROM ${roles}; REVOKE DELETE ON notes FROM ${roles[0]};
      ALTER TABLE notes ENABLE ROW LEVEL SECURITY; CREATE POLICY open ON notes TO ${roles} USING (true);
      CREATE POLICY closed ON notes AS RESTRICTIVE TO ${roles} USING (text = 'first');
      ALTER ROLE ${roles[0]} SET statement_timeout = '41s'; ALTER ROLE ${roles[1]} SET statement_timeout = '41s';
    END $$`,
  );
  const up = async (writerVersion: number, readerVersion: number) => {
    const text = program
      .replace('"write", version: 1', `"write", version: ${writerVersion}`)
      .replace('"read", version: 1', `"read", version: ${readerVersion}`);
    project.write({ "index.js": `${text}\nexports.roles = [writer.role, reader.role];` });
    await project.up();
    const now = await project.outputs();
    expect(now.roles).toEqual(roles);
    for (const url of [now.databases.writer, now.databases.reader]) {
      expect(await column(url, "SELECT text, current_setting('statement_timeout') FROM notes")).toEqual([
        "first",
        "41s",
      ]);
      for (const sql of ["TABLE hidden", "DELETE FROM notes"])
        await expect(column(url, sql)).rejects.toThrow("permission denied");
    }
    expect(await (await fetch(now.urls.api)).json()).toEqual({ notes: ["first"] });
    return now.databases;
  };
  await project.run("config", "set", "sless:podGraceSec", "0");

  expect((await up(2, 1)).reader).toBe(reader);
  await expect(column(writer, "SELECT")).rejects.toThrow("password authentication failed");
  // With this option, the owner can still change them after an upgrade to PostgreSQL 16 or later.
  const administered =
    "SELECT roleid::regrole::text FROM pg_auth_members WHERE admin_option AND member = current_user::regrole";
  expect(await column(owner, administered)).toEqual(expect.arrayContaining(roles));

  await up(3, 2);
  await project.destroy();
  // Their restrictions outlive the stack, as the data does, and no password of theirs.
  const left = `SELECT rolname, rolcanlogin FROM pg_roles WHERE rolname IN (${administered}) ORDER BY 1`;
  expect(await column(owner, left)).toEqual(roles.toSorted().flatMap((role) => [role, false]));
  const again = await up(1, 1);
  expect(again.reader).not.toBe(reader);
});
