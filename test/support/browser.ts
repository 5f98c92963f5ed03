import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** A headless browser that can reach nothing but this machine. With `port`, every host of example.com is there. */
export function startBrowser(port?: number) {
  const places = process.env.PATH!.split(delimiter).flatMap((dir) => NAMES.map((name) => join(dir, name)));
  const executablePath = places.find(existsSync);
  if (!executablePath)
    throw new Error("Install Chromium (`apt install chromium`), or put Chrome on PATH as google-chrome.");
  const rules = `${port ? `MAP *.example.com 127.0.0.1:${port}, ` : ""}MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`;
  const args = ["--disable-quic", "--no-proxy-server", `--host-resolver-rules=${rules}`];
  return chromium.launch({ executablePath, args });
}
