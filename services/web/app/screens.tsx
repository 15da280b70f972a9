import { FileQuestion } from "lucide-react";
import { lazy, type ReactNode } from "react";
import { RunsScreen } from "../runs/runs-screen.js";
import { Link } from "../ui/link.js";
import { Empty } from "../ui/states.js";

// Only the start is in the first download.
const RunScreen = lazy(() => import("../run/run-screen.js"));
const InboxScreen = lazy(() => import("../inbox/inbox-screen.js"));
const NewRunScreen = lazy(() => import("../new-run/new-run-screen.js"));
const UsageScreen = lazy(() => import("../usage/usage-screen.js"));

/** The screen that an address stands for. */
export function Screen({ path }: { path: string }): ReactNode {
  const [, sessionId, changes] = /^\/runs\/([\w-]+)(\/changes)?\/?$/.exec(path) ?? [];
  if (sessionId)
    return <RunScreen key={sessionId} sessionId={sessionId} tab={changes ? "changes" : "transcript"} />;
  if (path === "/") return <RunsScreen />;
  if (path === "/inbox") return <InboxScreen />;
  if (path === "/new") return <NewRunScreen />;
  if (path === "/usage") return <UsageScreen />;
  return (
    <Empty icon={FileQuestion} title="There is no such page">
      <Link to="/" className="button plain">
        All runs
      </Link>
    </Empty>
  );
}
