import { type ReactNode, Suspense, useEffect } from "react";
import { connection } from "../api/connection.js";
import { openRequests } from "../api/open-requests.js";
import { useAddress } from "../state/address.js";
import { saveFailed } from "../state/saved.js";
import { useStore } from "../state/store.js";
import { toast } from "../state/toast.js";
import { Boundary } from "../ui/boundary.js";
import { Failed, Loading } from "../ui/states.js";
import { screenTitle } from "../ui/title.js";
import { Locked } from "./locked.js";
import { Screen } from "./screens.js";
import { TopBar } from "./top-bar.js";

export function App(): ReactNode {
  const path = useAddress().pathname;
  const link = useStore(connection);
  const waiting = useStore(openRequests).requests?.length ?? 0;
  const title = useStore(screenTitle);
  const confirmation = useStore(toast);
  const cannotSave = useStore(saveFailed);
  useEffect(() => {
    document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${title ? `${title} · ` : ""}Jaah`;
  }, [waiting, title]);

  if (link === "locked") return <Locked />;
  return (
    <>
      <TopBar path={path} waiting={waiting} />
      <div role="status">
        {link === "reconnecting" && <p className="banner">Reconnecting… What you have typed is kept.</p>}
        {link === "gone" && (
          <p className="banner">
            <code>jaah web</code> does not answer. If it has stopped, start it again and open its new link.
            With <code>--port {location.port}</code> your drafts are there too.
          </p>
        )}
        {cannotSave && (
          <p className="banner">The browser could not save your drafts, so a reload would lose them.</p>
        )}
        {confirmation && <p className="toast">{confirmation}</p>}
      </div>
      <main>
        <Boundary
          key={path.split("/", 3).join()}
          fallback={(error) => <Failed what="this screen" error={error} onRetry={() => location.reload()} />}
        >
          <Suspense fallback={<Loading what="the screen" />}>
            <Screen path={path} />
          </Suspense>
        </Boundary>
      </main>
    </>
  );
}
