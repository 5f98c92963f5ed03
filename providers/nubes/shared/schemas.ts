import { z } from "zod";

/** Lower case, since jobs compare a reference with the stored one letter for letter. */
export const instanceId = z
  .string()
  .trim()
  .toLowerCase()
  .pipe(z.guid("must be an instance's id, which is a UUID, and not its name."));
