import { Bell, BellOff, Inbox } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { figure } from "../../shared/wording/figures.js";
import { refreshRequests } from "../api/open-requests.js";
import { LateAnswer } from "../requests/late-answer.js";
import { RequestCard } from "../requests/request-card.js";
import { useRequests } from "../requests/use-requests.js";
import { useStore } from "../state/store.js";
import { Button } from "../ui/button.js";
import { useStops } from "../ui/keys.js";
import { Link } from "../ui/link.js";
import { Empty, Failed, Loading } from "../ui/states.js";
import { useTitle } from "../ui/title.js";
import { canNotify, notifying, toggleNotifying } from "./notifications.js";

const cardsAtOnce = 50;

export default function InboxScreen(): ReactNode {
  useTitle("Inbox");
  useStops();
  useEffect(() => void refreshRequests(), []);
  const { open, late, error } = useRequests();
  const [shown, setShown] = useState(cardsAtOnce);
  const isNotifying = useStore(notifying);
  const lastCount = useRef(0);
  // An answered card takes the focus with it.
  useEffect(() => {
    const count = open?.length ?? 0;
    if (count < lastCount.current && document.activeElement === document.body)
      document.querySelector<HTMLElement>("[data-stop]")?.focus({ preventScroll: true });
    lastCount.current = count;
  });
  const hidden = (open?.length ?? 0) - shown;
  return (
    <div className="scroller">
      <div className="column reading page">
        <header className="screen-head">
          <h1>Inbox</h1>
          {canNotify && (
            <Button icon={isNotifying ? Bell : BellOff} aria-pressed={isNotifying} onClick={toggleNotifying}>
              Desktop notifications
            </Button>
          )}
        </header>
        {error !== undefined && <Failed what="the inbox" error={error} onRetry={refreshRequests} />}
        {!error && open === undefined && <Loading what="the inbox" />}
        {!error && open?.length === 0 && late.length === 0 && (
          <Empty icon={Inbox} title="No question waits">
            <p>
              Questions, permissions and gates of all runs show up here. Failed runs and work to land are{" "}
              <Link to="/?state=needs">under Runs</Link>.
            </p>
          </Empty>
        )}
        <div className="stack loose">
          {late.map((draft) => (
            <LateAnswer key={draft.requestId} draft={draft} />
          ))}
          {open?.slice(0, shown).map((request) => (
            <RequestCard key={request.requestId} request={request} namesRun />
          ))}
          {hidden > 0 && (
            <Button onClick={() => setShown(shown + cardsAtOnce)}>Show more ({figure(hidden)} left)</Button>
          )}
        </div>
      </div>
    </div>
  );
}
