// A bundle of its own, which fetch-preload.ts loads inside a sandbox. Node's `fetch` shares undici's global dispatcher.
import { EnvHttpProxyAgent, getGlobalDispatcher, setGlobalDispatcher } from "undici";

export function proxyFetch(): void {
  // A program that has chosen a dispatcher of another kind, such as a mock, keeps it.
  if (getGlobalDispatcher().constructor.name.replace(/\d+$/, "") === "Agent")
    setGlobalDispatcher(new EnvHttpProxyAgent());
}
