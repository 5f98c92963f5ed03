import { X509Certificate } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";

const CERTIFICATE = /-----BEGIN CERTIFICATE-----([^]*?)-----END CERTIFICATE-----/g;

/**
 * A `ca` argument as clean PEM. A plain value is checked at once, and an Output as soon as it is known. `refuse` makes the
 * error, whose reason never quotes the value: a mistaken one may be a key.
 */
export function readAuthority(given: unknown, refuse: (reason: string) => Error): pulumi.Output<string> | undefined {
  if (given === undefined) return undefined;
  const isPlain = !pulumi.Output.isInstance(given) && !(given instanceof Promise);
  const pem = isPlain
    ? pulumi.output(cleanPem(given, refuse))
    : pulumi.output(given).apply((text) => cleanPem(text, refuse));
  // Certificates are public, and all else has been left out.
  return pulumi.unsecret(pem);
}

function cleanPem(text: unknown, refuse: (reason: string) => Error): string {
  const expected =
    'must be the text of a PEM certificate, from "-----BEGIN CERTIFICATE-----" on, as in readFileSync("ca.crt", "utf8").';
  if (typeof text !== "string") throw refuse(expected);
  if (text.includes("PRIVATE KEY")) throw refuse("holds a private key. Give only the authority's certificate.");
  const bodies = [...text.matchAll(CERTIFICATE)].map(([, body]) => body!);
  if (bodies.length === 0) throw refuse(expected);
  if (text.replace(CERTIFICATE, "").includes(" CERTIFICATE-----")) throw refuse("has a certificate that is cut off.");

  const parse = (body: string, index: number): string => {
    try {
      // A one-line variable of a CI system spells a line's end as a backslash and an n.
      return new X509Certificate(Buffer.from(body.replace(/\\[rn]/g, ""), "base64")).toString();
    } catch {
      throw refuse(`its certificate number ${index + 1} is damaged. Copy it again.`);
    }
  };
  return bodies.map(parse).join("");
}
