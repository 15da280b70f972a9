import { createRoot } from "react-dom/client";
import { connection } from "./api/connection.js";
import { loadConsoleFacts } from "./api/console-facts.js";
import { pollRequests } from "./api/open-requests.js";
import { flushOutbox } from "./api/outbox.js";
import { currentToken, hasSecret, obtainToken } from "./api/token.js";
import { App } from "./app/app.js";
import { applyTheme } from "./app/theme.js";
import { announceRequests } from "./inbox/notifications.js";
import "./styles/index.css";

// A link that is pasted into an open tab changes only the fragment, and loads nothing by itself.
addEventListener("hashchange", () => hasSecret(location.hash) && location.reload());

applyTheme();
await obtainToken();
if (currentToken() === null) {
  connection.set("locked");
} else {
  loadConsoleFacts();
  announceRequests();
  pollRequests();
  flushOutbox();
}
createRoot(document.getElementById("root") as HTMLElement).render(<App />);
