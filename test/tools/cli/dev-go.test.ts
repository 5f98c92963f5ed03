import { expect, onTestFinished, test } from "vitest";
import { until } from "../../support/until";
import { PRELUDE } from "../testing/support";
import { devProject, ready } from "./dev-support";

const server = (word: string) => `package main
import ("fmt"; "log"; "net/http"; "os")
func main() {
  http.ListenAndServe(":"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
    log.Print("asked for ", r.URL.Path)
    fmt.Fprint(w, ${word})
  }))
}`;

test("dev compiles a Go server at each save, and keeps the last that compiled; logs has its output", async () => {
  const { run, save, remove } = devProject({
    "index.js": `${PRELUDE}\nnew HttpFunction("api", { sourceDir: "api" });`,
    "api/go.mod": "module api\n\ngo 1.21\n",
    "api/main.go": server('"v1"'),
  });
  onTestFinished(remove);
  const dev = run("dev");
  const { api } = await ready(dev);
  const answer = async () => (await fetch(`${api}/tea`)).text();
  expect(await answer()).toBe("v1");
  expect((await run("logs", "api")).stdout).toContain("asked for /tea");

  save({ "api/main.go": server("missing") });
  await dev.prints(/undefined: missing/);
  expect(await answer()).toBe("v1");
  save({ "api/main.go": server('"v2"') });
  await until(answer, (text) => text === "v2");
});
