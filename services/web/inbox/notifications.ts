import { visibleProse } from "../../shared/base/visible-text.js";
import { openRequests } from "../api/open-requests.js";
import { kindOfRequest } from "../requests/wording.js";
import { navigate } from "../state/address.js";
import { saved } from "../state/saved.js";
import { showToast } from "../state/toast.js";

export const notifying = saved("notify", false);

export const canNotify = "Notification" in window;

/** The browser asks for its permission only now. */
export async function toggleNotifying(): Promise<void> {
  if (notifying.get()) return notifying.set(false);
  if ((await Notification.requestPermission()) === "granted") notifying.set(true);
  else showToast("The browser blocks notifications from this page.");
}

/** Announces each request that opens from now on, unless the inbox is in front. */
export function announceRequests(): void {
  let known: Set<string> | undefined;
  openRequests.subscribe(() => {
    const { requests } = openRequests.get();
    if (requests === undefined) return;
    const fresh = requests.filter(({ requestId }) => known?.has(requestId) === false);
    known = new Set(requests.map(({ requestId }) => requestId));
    if (!notifying.get() || (document.hasFocus() && location.pathname === "/inbox")) return;
    for (const request of fresh) {
      // The tag makes one notification of those that several tabs show.
      const options = { body: visibleProse(request.title ?? ""), tag: request.requestId };
      new Notification(`${kindOfRequest(request)}: ${request.sessionId} needs you`, options).onclick = () => {
        focus();
        navigate("/inbox");
      };
    }
  });
}
