// Logins in a real browser, under /fn, behind a proxy that follows redirects by itself and behind one that does not.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startLocalCloud } from "../../../src/tools/local-cloud";
import { folder } from "../../artifact/folders";
import { startBrowser } from "../../support/browser";
import { deploy } from "./deploy";

const DJANGO = "django==5.2.7";
const PASSWORD = "correct horse 7";
const NEIGHBOUR = { "handler.js": "exports.handle = ({ headers }) => ({ cookie: headers.cookie ?? 'none' });" };

let browser: Browser;
let project: string;

beforeAll(async () => {
  browser = await startBrowser();
  const tools = folder({});
  project = folder({ "requirements.txt": `${DJANGO}\ngunicorn==23.0.0\n` });
  const python = execa({ cwd: project, env: { PYTHONPATH: tools, DJANGO_SUPERUSER_PASSWORD: PASSWORD } });
  await python`python3 -m pip install --no-compile --target ${tools} ${DJANGO}`;
  await python`python3 -m django startproject mysite .`;
  await python`python3 manage.py migrate`;
  await python`python3 manage.py createsuperuser --noinput --username ann --email ann@example.test`;
  writeFileSync(join(project, "Procfile"), "web: gunicorn --bind 127.0.0.1:$PORT mysite.wsgi\n");
  writeFileSync(join(project, ".slessignore"), "!db.sqlite3\n");
});
afterAll(() => browser?.close());

async function openPage() {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  return page;
}

test.for([
  ["its Procfile", undefined, []],
  ["its WSGI app", "mysite/wsgi.application", []],
  ["its Procfile, with redirects passed on", undefined, ["A38"]],
] as const)("the admin of a new Django project, started by %s", async ([, entrypoint, faults]) => {
  await using on = await startLocalCloud({ faults: [...faults] });
  const [{ url }, neighbour] = await Promise.all([deploy(project, { on, entrypoint }), deploy(NEIGHBOUR, { on })]);
  await using page = await openPage();
  await page.goto(`${url}/admin`, { waitUntil: "commit" });
  await page.fill("[name=username]", "ann");
  await page.fill("[name=password]", PASSWORD);
  await page.click("[type=submit]");
  await page.click("a[href$='/auth/group/add/']");
  await page.fill("[name=name]", "Редакторы");
  await page.click("[name=_save]");
  expect(await page.textContent(".messagelist")).toContain("Редакторы");
  expect(page.url()).toBe(`${url}/admin/auth/group/`);

  expect(await (await page.goto(neighbour.url))!.json()).toEqual({ cookie: "none" });
});

test("a sign-in at another host comes back with its state, and a script's call gets its session", async () => {
  await using provider = createServer((req, res) => {
    res.writeHead(302, { location: new URL(req.url!, "http://any").searchParams.get("back") ?? "/" }).end();
  });
  await once(provider.listen(0, "127.0.0.1"), "listening");
  const files = {
    "handler.js": `const to = (location, cookie) => ({ statusCode: 302, headers: { location, "set-cookie": cookie } });
exports.handle = ({ path, headers }) => ({
  "/login": to(\`\${process.env.PROVIDER}/?back=\${process.env.FUNCTION_URL}/callback\`, "state=7; HttpOnly"),
  "/callback": headers.cookie === "state=7" ? to("/home", "__Host-sid=1; Secure; Path=/") : { statusCode: 403 },
  "/renew": to("/home", "__Host-sid=2; Secure; Path=/"),
  "/home": { statusCode: 200, headers: { "content-type": "text/html" }, body: \`<h1>\${headers.cookie?.split("; ").sort()}</h1>\` },
})[path];`,
  };
  const { url } = await deploy(files, { env: { PROVIDER: `http://127.0.0.1:${(provider.address() as any).port}` } });
  await using page = await openPage();
  await page.goto(`${url}/login`, { waitUntil: "commit" });
  expect([await page.textContent("h1"), page.url()]).toEqual(["__Host-sid=1,state=7", `${url}/home`]);

  const fetched = (path: string) => page.evaluate((to) => fetch(to, { method: "POST" }).then((r) => r.text()), path);
  expect([await fetched("renew"), await fetched("home")]).toEqual(Array(2).fill("<h1>__Host-sid=2,state=7</h1>"));
  provider.closeAllConnections();
});
