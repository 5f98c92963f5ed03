// The Django guide, command by command, on a local cloud that the commands take for the real services.
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startLocalCloud } from "../../src/tools/local-cloud";
import { root, writeFiles } from "../support/project";
import { instancesOf } from "../support/raw-nubes";
import { rawSless } from "../support/raw-sless";
import { createMachine } from "../tools/testing/support";
import { filesIn, page, shellOf } from "./pages";

async function addNoteInAdmin(url: string, text: string) {
  const cookies = new Map<string, string>();
  const open = async (link: string, form?: Record<string, string>) => {
    const headers = { cookie: [...cookies.values()].join("; "), origin: new URL(url).origin };
    const body = form && new URLSearchParams(form);
    const reply = await fetch(new URL(link, url), { method: form ? "POST" : "GET", headers, body });
    for (const cookie of reply.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    expect(reply.status, link).toBe(200);
    return reply.text();
  };
  const tokenIn = (html: string) => ({ csrfmiddlewaretoken: /csrfmiddlewaretoken" value="(\w+)/.exec(html)![1] });

  const add = /href="(.*)">Add a note/.exec(await open(url))![1];
  const login = await open(add);
  expect(await open(/href="([^"]+base\.css)"/.exec(login)![1])).toContain("--primary");
  const action = /<form action="([^"]+)"/.exec(login)![1];
  const form = await open(action, { ...tokenIn(login), username: "ann", password: "correct horse", next: add });
  expect(await open(add, { ...tokenIn(form), text })).toContain("was added successfully");
}

test("a Django app goes from up to an admin, a dump, and an environment with its rows and one new migration", async () => {
  const { "index.js": program, "mask.sql": mask, ...branch } = filesIn("django");
  expect([program, mask]).toEqual([page("examples/django/index.js"), page("examples/django/mask.sql")]);
  await using cloud = await startLocalCloud();
  const { scratch, dir, env, pulumi } = createMachine({ "index.js": program, "mask.sql": mask });
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  cpSync(join(root, "examples/django/web"), join(dir, "web"), { recursive: true });
  Object.assign(env, { ...cloud.env, SLESS_LOCAL: "" });
  await pulumi("stack", "init", "staging");
  const { blocks, run } = shellOf("django", dir, env);
  const [deploy, dump, preview, cleanUp] = blocks;

  expect(await run(deploy)).toContain("Superuser created successfully.");
  const url = await pulumi("stack", "output", "url");
  await addNoteInAdmin(url, "Купить <чай>");
  expect(await (await fetch(url)).text()).toContain("<li>Купить &lt;чай&gt;</li>");

  await run(dump);
  expect(readFileSync(join(dir, "site.dump"), "latin1")).toMatch(/^PGDMP[^]*notes_note/);

  writeFiles(dir, branch);
  expect(await run(preview)).toMatch(/Copied [\d.]+ MB to site, and masked it[^]*Купить <чай> +f\n/);
  const look = "SELECT email, (SELECT count(*) FROM django_migrations WHERE app = 'notes') FROM auth_user";
  expect(await run(`npx pulumi-sless sql site -s pr-7 "${look}"`)).toMatch(/user1@example.com +2/);
  expect(await run(`npx pulumi-sless sql site "${look}"`)).toMatch(/ann@corp.example +1/);
  expect(await run("npx pulumi-sless env up pr-7")).not.toContain("Copying");
  await expect(run("npx pulumi-sless env up pr-7 --data-from site.dump")).rejects.toThrow(
    'has its data from "staging" already',
  );

  await run(cleanUp);
  expect(instancesOf(cloud).map(({ status }) => status)).toEqual(["running", "deleted"]);
  expect((await rawSless(cloud).list("functions")).map(({ name }) => name.replace(/-\w+$/, "")).sort()).toEqual([
    "schema-command",
    "schema-migrations",
    "web",
  ]);
});
