// Apps that were written for a host of their own.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { folder } from "../artifact/folders";
import { root } from "../support/project";

/** Built by Vite with its defaults, so its assets are at /assets/. */
export async function viteSite() {
  const dir = folder({
    "index.html": '<!doctype html><h1 id="app"></h1><script type="module" src="/main.js"></script>',
    "style.css": "h1 { color: rgb(1, 2, 3); }",
    "main.js": `import "./style.css";
      const socket = new WebSocket(\`wss://\${location.host}/echo\`);
      socket.onopen = () => socket.send("by WebSocket");
      socket.onmessage = ({ data }) => (document.querySelector("#app").textContent = data);`,
    "package.json": JSON.stringify({
      scripts: { start: "node server.cjs" },
      dependencies: { express: "5.1.0", ws: "8.18.3" },
    }),
    "server.cjs": `const express = require("express");
      const app = express().use(express.static("dist"));
      let stream;
      app.get("/events", (_, response) => (stream = response.type("text/event-stream")).write("data: first\\n\\n"));
      app.get("/finish", (_, response) => response.end(void stream.end("data: last\\n\\n")));
      app.get("/enter", (_, response) => response.cookie("sid", "1").redirect("/home"));
      const server = app.listen(process.env.PORT);
      new (require("ws").WebSocketServer)({ server }).on("connection", (socket) => socket.on("message", (text) => socket.send(String(text))));`,
  });
  await execa(join(root, "node_modules/.bin/vite"), ["build"], { cwd: dir });
  return dir;
}

/** The example's, on SQLite, and with an admin. */
export function djangoSite() {
  const dir = folder({
    "local.py":
      'from mysite.settings import *\nDATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db"}}',
  });
  cpSync(join(root, "examples/django/web"), dir, { recursive: true });
  const prepare =
    "python manage.py migrate && python manage.py createsuperuser --noinput --username ann --email ann@example.test";
  const env = {
    DJANGO_SETTINGS_MODULE: "local",
    DJANGO_SUPERUSER_PASSWORD: "correct horse",
    SECRET_KEY: "k",
    PGDATABASE: "none",
  };
  return { dir, command: `${prepare} && gunicorn mysite.wsgi`, env };
}
