import { Deadline } from "../../../../base/http/deadline";
import type { Reply } from "../../../../base/http/send";
import { NubesApi } from "../../../../clients/nubes/api";
import { type CallOptions, whenSafeToRepeat } from "../../../../clients/nubes/transport";
import type { NubesSettings } from "../../../../base/settings";

/** The real client on a short deadline, unable to write, and telling of each reply that it tries again after. */
export class Reader extends NubesApi {
  constructor(
    settings: NubesSettings,
    limitMs: number,
    private readonly onRetry: (reply: Reply) => void,
  ) {
    super(settings, new Deadline(limitMs));
  }

  override call(path: string, { query, patience = whenSafeToRepeat }: CallOptions = {}): Promise<Reply> {
    return super.call(path, {
      query,
      patience: (reply) => {
        const limitMs = patience(reply);
        if (limitMs > 0) this.onRetry(reply);
        return limitMs;
      },
    });
  }
}
