// What web apps need of the calling convention (A35), and what becomes of a variable on its way to the pod (A36).
import { isDeepStrictEqual } from "node:util";
import { send } from "../../../../base/http/send";
import { isJson } from "../../../../clients/nubes/wire";
import { confirmed, notChecked, tolerated, unfixable, type Verdict } from "../shared/findings";
import { COOKIES, DOLLARS, type Echo, echoIn, EVERY_BYTE } from "./handler";
import type { Probe } from "./probe";

export async function probeListsAndBytes(probe: Probe, name: string): Promise<Verdict> {
  const request = { method: "POST", url: probe.api().urlOf(name), timeoutMs: probe.pace.requestMs };
  const headers = { "content-type": "application/octet-stream" };
  const { event } = echoIn(await send({ ...request, url: `${request.url}?t=1&t=2`, headers, body: EVERY_BYTE })) ?? {};
  if (!isJson(event) || !isJson(event.query) || event.query.t === undefined) {
    return notChecked("a handler does not get the request as assumed (A15, A24)");
  }
  const reply = await send({ ...request, body: { order: "doctor-bytes" }, encoding: "latin1" });
  const { event: ofText } = echoIn(await probe.call(name)) ?? {};
  if (reply.status === 0 || !isJson(ofText)) return notChecked("the handler stopped answering");

  const failures = Object.entries({
    "a repeated query key loses values": isDeepStrictEqual(event.query.t, ["1", "2"]),
    "a request's bytes are not kept": event.isBase64Encoded === true && event.body === EVERY_BYTE.toString("base64"),
    "a reply's bytes are not kept": reply.text === EVERY_BYTE.toString("latin1"),
    "two cookies do not arrive as two": COOKIES.every((cookie) =>
      [reply.headers["set-cookie"]].flat().includes(cookie),
    ),
    // The wrapper goes by this field, and so is right only if the two agree.
    "an event has no isBase64Encoded, so the wrapper fails a reply with bytes or several cookies":
      "isBase64Encoded" in ofText,
  }).flatMap(([failure, isFine]) => (isFine ? [] : failure));
  if (failures.length === 0) return confirmed();
  // With that field the wrapper sends such replies on, and nothing but this line says that they arrive broken.
  const verdict = "isBase64Encoded" in ofText ? unfixable : tolerated;
  return verdict(`${failures.join("; ")}. Keep to text, one cookie a reply and one value a key`);
}

export function judgeDollars({ dollars }: Echo): Verdict {
  if (dollars === undefined) return notChecked("variables do not reach the handler");
  if (dollars === DOLLARS) return tolerated("values arrive as they are, and so do those that the wrapper decodes");
  return confirmed(`"${DOLLARS}" arrives as "${dollars}"`);
}
