// The pod's HTTP server: it answers what is the wrapper's to answer, and hands all else to the app.
import { once } from "node:events";
import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { PROBE_VARIABLE, ROUTE_VARIABLE, type WrapperSettings } from "../../protocol/wrapper";
import { type App, MAX_HEADER_BYTES, sendFailure } from "./apps/app";
import type { Output } from "./output";
import { runProbe } from "./probe";
import { Questions } from "./questions";
import type { CallSelf } from "./route/redirects";
import { Route } from "./route/route";
import { Start } from "./start";

const LIMITS = {
  // The platform limits a call's time, by the function's own setting.
  requestTimeout: 0,
  timeout: 0,
  // Longer than the 90 s for which Go's client keeps a connection, so that it never sends into one that is closing.
  keepAliveTimeout: 120_000,
  maxHeaderSize: MAX_HEADER_BYTES,
};

const ignore = (): void => {};

export class Front {
  readonly start: Start;
  callsInFlight = 0;
  isDraining = false;
  private readonly questions: Questions;
  private readonly route: Route;
  private ownPort?: Promise<number>;

  constructor(settings: WrapperSettings, output?: Output) {
    const probe = process.env[PROBE_VARIABLE];
    this.route = new Route(process.env[ROUTE_VARIABLE], this.callSelf);
    this.start = new Start(settings, async (progress) =>
      probe ? runProbe(JSON.parse(probe) as object, this.route, this.callSelf, progress) : undefined,
    );
    this.questions = new Questions(settings, this.start, output);
  }

  /** Takes the place of all that the runtime had this server do. */
  serveOn(server: Server): void {
    for (const event of ["request", "upgrade", "checkContinue"]) server.removeAllListeners(event);
    Object.assign(server, LIMITS);
    server.on("request", (req, res) => this.questions.answer(req, res) || this.serve(req, res));
    server.on("upgrade", (req, socket, head) => {
      this.upgrade(server, req, socket, head).catch((error: unknown) => (console.error(error), socket.destroy()));
    });
  }

  private serve(req: IncomingMessage, res: ServerResponse): void {
    this.callsInFlight++;
    res.on("close", this.callEnded);
    if (this.isDraining) [req.headers.connection, res.shouldKeepAlive] = ["close", false];
    this.route.enter(req, res);
    if (this.start.app) call(this.start.app, req, res);
    else void this.start.started.then((app) => call(app, req, res));
  }

  private readonly callEnded = (): void => void this.callsInFlight--;

  private async upgrade(server: Server, req: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    socket.off("error", ignore).on("error", ignore);
    const isWanted = req.headers.upgrade?.toLowerCase() === "websocket" && this.questions.isAllowed(req);
    const app = isWanted ? await this.start.started : undefined;
    if (app?.takesUpgrades?.()) {
      this.route.enter(req);
      return app.upgrade!(req, socket, head);
    }
    // A server may ignore the offer, as of h2c. Node has let go of the connection, so it gets the request again without it.
    const fields = Object.entries(req.headersDistinct).flatMap(([name, values = []]) =>
      name === "upgrade" ? [] : values.map((value) => `${name}: ${value}\r\n`),
    );
    const text = `${req.method} ${req.url} HTTP/${req.httpVersion}\r\n${fields.join("")}\r\n`;
    socket.unshift(Buffer.concat([Buffer.from(text, "latin1"), head]));
    server.emit("connection", socket);
  }

  /** Apps reach deep into Node's request and response, so the wrapper's own calls are real ones too, on loopback. */
  private readonly callSelf: CallSelf = async (options) => {
    this.ownPort ??= (async () => {
      const server = createServer(LIMITS, (req, res) => this.serve(req, res));
      await once(server.listen(0, "127.0.0.1").unref(), "listening");
      return (server.address() as AddressInfo).port;
    })();
    const { maxHeaderSize } = LIMITS;
    const target = { host: "127.0.0.1", port: await this.ownPort, agent: false, maxHeaderSize };
    return new Promise((resolve, reject) =>
      request({ ...options, ...target }, resolve)
        .on("error", reject)
        .end(),
    );
  };
}

/** Left unhandled, one request's error would end the process, and all other requests with it. */
function call(app: App, req: IncomingMessage, res: ServerResponse): void {
  try {
    const result = app.request(req, res);
    if (result instanceof Promise) result.catch((error: unknown) => sendFailure(res, error));
  } catch (error) {
    sendFailure(res, error);
  }
}
