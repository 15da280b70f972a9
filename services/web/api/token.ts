// The token that `jaah web` takes for every call. It comes in the link's fragment, which no server ever sees.

const key = "jaah.token";

/** A tab that a bookmark or a middle click opens has an empty sessionStorage, and asks the other tabs. */
const tabs = new BroadcastChannel(key);
const askMs = 500;

export const currentToken = (): string | null => sessionStorage.getItem(key);

tabs.addEventListener("message", ({ data }) => {
  if (data === null && currentToken() !== null) tabs.postMessage(currentToken());
});

export const hasSecret = (fragment: string): boolean => /^#(token|code)=/.test(fragment);

/** Call it once for each load of the page: the second use of a code revokes its token. */
export async function obtainToken(): Promise<void> {
  const given = new URLSearchParams(location.hash.slice(1));
  if (hasSecret(location.hash)) history.replaceState(null, "", location.pathname + location.search);
  const code = given.get("code");
  const token =
    given.get("token") ?? (code ? await redeem(code) : null) ?? currentToken() ?? (await askTabs());
  if (token !== null && /^[\w.~+/=-]+$/.test(token)) sessionStorage.setItem(key, token);
}

async function redeem(code: string): Promise<string | null> {
  try {
    const response = await fetch("/token", { method: "POST", headers: { authorization: `Bearer ${code}` } });
    return response.ok ? ((await response.json()) as { token: string }).token : null;
  } catch {
    return null;
  }
}

function askTabs(): Promise<string | null> {
  return new Promise((resolve) => {
    tabs.addEventListener("message", ({ data }) => typeof data === "string" && resolve(data));
    tabs.postMessage(null);
    setTimeout(() => resolve(null), askMs);
  });
}

/** So that this tab hands no dead token to another. */
export function forgetToken(): void {
  sessionStorage.removeItem(key);
}
