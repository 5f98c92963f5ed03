import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { Agent } from "node:https";
import { connect as dial, createServer as createTcpServer, type AddressInfo } from "node:net";
import axios from "axios";
import { execa } from "execa";
import { quietPort } from "../../src/tools/local-cloud/base/listen";
import type { Cluster } from "./kubernetes";
import { cleanEnv } from "./project";
import { until } from "./until";

/**
 * The pods' network, as a SOCKS5 proxy on loopback: Kubernetes refuses a loopback address for a pod. `listener` gets
 * every call, and finds the address that it was sent to in `request.socket.target`. One to an address of `ports` goes to that port on loopback instead.
 */
async function startPodNetwork(listener: RequestListener, ports: Map<string, number>) {
  const pods = createServer(listener);
  const proxy = createTcpServer(async (socket) => {
    socket.on("error", () => {});
    await once(socket, "data");
    socket.write(Buffer.of(5, 0));
    const [connect] = await once(socket, "data");
    socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    const target = `${connect.subarray(4, 8).join(".")}:${connect.readUInt16BE(8)}`;
    if (ports.has(target))
      return void socket.pipe(dial(ports.get(target), "127.0.0.1").on("error", () => socket.destroy())).pipe(socket);
    pods.emit("connection", Object.assign(socket, { target }));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy;
}

/** A real controller of Ingresses, in ingress-nginx's dialect, and of Gateways. Its own timeout for an Ingress is 1 s. */
export async function startTraefik(cluster: Cluster, pods: RequestListener) {
  const realPods = new Map<string, number>();
  const network = await startPodNetwork(pods, realPods);
  const ports = { http: await quietPort(), https: await quietPort() };
  const flags = {
    "global.checknewversion": false,
    "global.sendanonymoususage": false,
    "entrypoints.http.address": `127.0.0.1:${ports.http}`,
    "entrypoints.https.address": `127.0.0.1:${ports.https}`,
    "providers.providersthrottleduration": "100ms",
    "providers.kubernetesgateway.statusaddress.ip": "192.0.2.1",
    "providers.kubernetesingressnginx.publishstatusaddress": "192.0.2.1",
    "providers.kubernetesingressnginx.httpentrypoint": "http",
    "providers.kubernetesingressnginx.httpsentrypoint": "https",
    "providers.kubernetesingressnginx.proxyreadtimeout": 1,
  };
  const HTTP_PROXY = `socks5://127.0.0.1:${(network.address() as AddressInfo).port}`;
  const child = execa(
    "traefik",
    Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`),
    { env: { PATH: cleanEnv().PATH, KUBECONFIG: cluster.kubeconfig, HTTP_PROXY }, extendEnv: false, reject: false },
  );
  const ended = child.then(({ code, stdout }) => {
    throw new Error(
      code === "ENOENT" ? "traefik is not installed: `npm test` sets it up" : `traefik ended:\n${stdout}`,
    );
  });

  /** Calls a public URL, as if its host resolved to Traefik. It resolves with any status, and follows no redirect. */
  function call(url: string, headers: Record<string, string> = {}, more = {}) {
    const { protocol, host, pathname, search } = new URL(url);
    const port = protocol === "https:" ? ports.https : ports.http;
    return axios(`${protocol}//127.0.0.1:${port}${pathname}${search}`, {
      headers: { Host: host, ...headers },
      httpsAgent: new Agent({ servername: host, rejectUnauthorized: false }),
      proxy: false,
      maxRedirects: 0,
      validateStatus: null,
      ...more,
    });
  }
  await Promise.race([ended, until(() => call("http://up.example.com").catch(() => false))]);

  return {
    ports,
    realPods,
    call,
    pause: () => process.kill(child.pid!, "SIGSTOP"),
    resume: () => process.kill(child.pid!, "SIGCONT"),
    async stop() {
      child.kill("SIGKILL");
      await child;
      network.close();
    },
  };
}
