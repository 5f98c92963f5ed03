import type { Facts, Intercept, Outcome } from "../../faults/types";
import type { OperationFacts } from "../state/model";

export const api = "nubes";
export const always = { times: Infinity };

export const RUN = { api, method: "POST", path: /^\/instanceOperations\/[^/]+\/run$/ } satisfies Intercept;
export const READ_OPERATION = { api, method: "GET", path: /^\/instanceOperations\/[^/]+$/ } satisfies Intercept;
export const POST_VALUE = { api, method: "POST", path: /^\/instanceOperationCfsParams$/ } satisfies Intercept;

/** A `run` that starts its job, whatever the reply then says. */
export const STARTED_RUN: Intercept = { ...RUN, afterEffect: true, when: ({ facts }) => facts.locked === false };

export const given =
  <Result>(read: (facts: OperationFacts) => Result) =>
  (facts: Facts): Result =>
    read(facts as OperationFacts);

/** An operation that fails and changes nothing. */
export function fails(operation: Outcome["operation"], message?: Outcome["message"]): Outcome {
  return { api, operation, verdict: "failed", effect: false, message };
}

/** However late a client comes, the lock refuses it once. */
export const LOCKED_ONCE: Outcome = { ...fails("lock"), when: given(({ operation }) => operation !== "create") };

export const NO_SECRET = given(({ target }) => `Секрет для пользователя ${target} не был создан`);
export const ROLLED_BACK = "Не удалось удалить пользователя из CRD. Производится откат";
export const GHOST_USER: Outcome = { ...fails("create_user", NO_SECRET), effect: "partial" };
