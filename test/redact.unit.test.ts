import { expect, test } from "vitest";
import { Problem } from "../src/problem";
import { explain, keepSecret, redact } from "../src/redact";

test("a secret is masked as it is, in JSON and in a URL", () => {
  const secret = 'p@ss/"word" 12';
  keepSecret({ deep: [secret] });
  expect(redact([secret, JSON.stringify(secret), encodeURIComponent(secret)].join(" "))).toBe(
    '[secret] "[secret]" [secret]',
  );
});

test("a short secret is not masked inside another word", () => {
  keepSecret("shop");
  expect(redact("workshop shop")).toBe("workshop [secret]");
});

test("the password in any URL is masked", () => {
  expect(redact("postgres://app:unheard-of@db/x")).toBe("postgres://app:[secret]@db/x");
});

test("a long quote keeps both its ends, and the next step", () => {
  const text = explain(new Problem("failed.", { said: `first${"x".repeat(1e6)}last`, next: "Mend it." }));
  expect(text).toMatch(/^failed\.\n {2}first[^]*left out[^]*last\n {2}Mend it\.$/);
  expect(text.length).toBeLessThan(3200);
});
