import type { Account } from "../../../gen/jaah/runtime/v1/account_pb.js";
import type { Provider } from "../../../gen/jaah/runtime/v1/provider_pb.js";
import { allPages } from "../../shared/listing/all-pages.js";
import { operator } from "./clients.js";

export async function listAccounts(signal: AbortSignal): Promise<Account[]> {
  const pages = await allPages((page) => operator.listAccounts(page, { signal }));
  return pages.flatMap((page) => page.accounts);
}

export async function listProviders(signal: AbortSignal): Promise<Provider[]> {
  const pages = await allPages((page) => operator.listProviders(page, { signal }));
  return pages.flatMap((page) => page.providers);
}
