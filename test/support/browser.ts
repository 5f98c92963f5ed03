import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** A headless browser that can reach nothing but this machine. */
export function startBrowser() {
  const places = process.env.PATH!.split(delimiter).flatMap((dir) => NAMES.map((name) => join(dir, name)));
  const executablePath = places.find(existsSync);
  if (!executablePath)
    throw new Error("Install Chromium (`apt install chromium`), or put Chrome on PATH as google-chrome.");
  const args = ["--disable-quic", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath, args });
}
