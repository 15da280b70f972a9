import { Contrast, Keyboard, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { consoleFacts } from "../api/console-facts.js";
import { navigate } from "../state/address.js";
import { useStore } from "../state/store.js";
import { IconButton } from "../ui/button.js";
import { useKeys } from "../ui/keys.js";
import { Link } from "../ui/link.js";
import { Shortcuts } from "./shortcuts.js";
import { toggleTheme } from "./theme.js";

export function TopBar({ path, waiting }: { path: string; waiting: number }): ReactNode {
  const facts = useStore(consoleFacts);
  const [showsKeys, setShowsKeys] = useState(false);
  const serves = facts?.demo ? "Demo" : facts?.fleet ? "Fleet" : facts?.server;
  const current = (isHere: boolean): "page" | undefined => (isHere ? "page" : undefined);
  useKeys({
    r: () => navigate("/"),
    i: () => navigate("/inbox"),
    u: () => navigate("/usage"),
    c: () => navigate("/new"),
    "?": () => setShowsKeys(true),
  });
  return (
    <header className="top-bar">
      <span className="brand">Jaah</span>
      <nav aria-label="Screens">
        <Link to="/" aria-current={current(path === "/" || path.startsWith("/runs/"))}>
          Runs
        </Link>
        <Link to="/inbox" aria-current={current(path === "/inbox")}>
          Inbox {waiting > 0 && <span className="count waiting">{waiting}</span>}
        </Link>
        <Link to="/usage" aria-current={current(path === "/usage")}>
          Usage
        </Link>
      </nav>
      {serves && <span className="label serves">{serves}</span>}
      <div className="desk-only">
        <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={() => setShowsKeys(true)} />
      </div>
      <IconButton icon={Contrast} label="Switch between light and dark" onClick={toggleTheme} />
      <Link to="/new" className="button plain">
        <Plus aria-hidden />
        <span className="wide-only">New run</span>
      </Link>
      {showsKeys && <Shortcuts onClose={() => setShowsKeys(false)} />}
    </header>
  );
}
