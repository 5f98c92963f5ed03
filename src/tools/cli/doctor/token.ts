import { explain } from "../../../base/redact";
import { expiryOf, subjectHash } from "../../../base/token";
import { confirmed, needsAction, tolerated, type Verdict } from "./shared/findings";

const SOON_MS = 24 * 3600_000;

/** `usable` is the client's own test of the token. The subject is shown as its hash, since reports get shared. */
export function checkToken(usable: () => string): Verdict {
  try {
    const token = usable();
    const [hash, expiry] = [subjectHash(token), expiryOf(token)];
    const subject = hash ? `its subject's SHA-256 starts ${hash.slice(0, 16)}` : "it has no subject";
    if (!expiry) return confirmed(`${subject}, and it names no expiry`);
    const detail = `${subject}, and it expires at ${expiry.toISOString()}`;
    return expiry.getTime() - Date.now() < SOON_MS ? tolerated(`${detail}, within a day`) : confirmed(detail);
  } catch (error) {
    return needsAction(explain(error));
  }
}
