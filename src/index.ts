export * as nubes from "../providers/nubes";
export * as sless from "../providers/sless";
export * from "../components/app";
export { Provider } from "../providers/core/provider-resource";
export type { NubesProviderArgs, ProviderArgs, SlessProviderArgs } from "../providers/core/provider-resource";
export type { Handler, HttpEvent, HttpReply } from "./pod/protocol/http";
export type { Linkable, LinkContext } from "../providers/core/linkable";
