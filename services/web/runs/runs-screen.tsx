import { Layers, SearchX } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { consoleFacts } from "../api/console-facts.js";
import { navigate, useAddress } from "../state/address.js";
import { useStore } from "../state/store.js";
import { Button } from "../ui/button.js";
import { useStops } from "../ui/keys.js";
import { Link } from "../ui/link.js";
import { Empty, Failed, Loading, Notice, Problem } from "../ui/states.js";
import { useTitle } from "../ui/title.js";
import { chooseSessions, labelsOf } from "./groups.js";
import { RunFilters } from "./run-filters.js";
import { RunList } from "./run-list.js";
import { useSearch } from "./use-search.js";
import { useSessions } from "./use-sessions.js";

export function RunsScreen(): ReactNode {
  useTitle("Runs");
  useStops();
  const query = useAddress().searchParams;
  const q = query.get("q") ?? "";
  const state = query.get("state") ?? "";
  const label = query.get("label") ?? "";
  const words = q.trim();
  const { sessions, error } = useSessions();
  const search = useSearch(words);
  const inFleet = useStore(consoleFacts)?.fleet;
  const excerpts = search.data?.excerpts;
  const labels = useMemo(() => [...new Set(sessions?.flatMap(labelsOf))].sort(), [sessions]);
  const groups = useMemo(
    () => chooseSessions(sessions ?? [], { state, label, words, found: excerpts }, Date.now()),
    [sessions, state, label, words, excerpts],
  );

  function body(): ReactNode {
    if (error) return <Failed what="the runs" error={error} />;
    if (groups.length > 0)
      return <RunList key={String(query)} choice={String(query)} groups={groups} excerpts={excerpts} />;
    if (sessions === undefined || !(search.data || search.error)) return <Loading what="the runs" />;
    if (sessions.length === 0) return <NoRuns />;
    return (
      <Empty icon={SearchX} title="No run matches">
        <Button onClick={() => navigate("/", { replace: true })}>Clear the filters</Button>
      </Empty>
    );
  }

  return (
    <>
      <div className="column">
        <header className="screen-head">
          <h1>Runs</h1>
          <RunFilters filters={{ q, state, label }} labels={labels} />
        </header>
        <Problem error={search.error} />
        {inFleet && words !== "" && (
          <p className="hint">In a fleet the search covers ids, titles, summaries and labels.</p>
        )}
        {search.data?.isPartial && (
          <Notice>Older runs may match too. Add a word to narrow the search.</Notice>
        )}
      </div>
      {body()}
    </>
  );
}

function NoRuns(): ReactNode {
  return (
    <Empty icon={Layers} title="No runs yet">
      <p>
        Start one here, or with <code>jaah run</code> in a terminal.
      </p>
      <Link to="/new" className="button primary">
        Start a run
      </Link>
    </Empty>
  );
}
