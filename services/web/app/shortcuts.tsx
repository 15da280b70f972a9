import type { ReactNode } from "react";
import { Button } from "../ui/button.js";
import { Dialog } from "../ui/dialog.js";

const shortcuts: [keys: string[], does: string][] = [
  [["r", "i", "u"], "Go to Runs, Inbox or Usage"],
  [["c"], "New run"],
  [["j", "k"], "Next or previous run, request or line"],
  [["/"], "Search the runs, or find in one"],
  [["n"], "Next failure of a run"],
  [["m"], "Write a message to a run"],
  [["]", "["], "Next or previous file of a diff"],
  [["Ctrl+Enter"], "Send what you are writing"],
];

export function Shortcuts({ onClose }: { onClose(): void }): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className="facts">
        {shortcuts.map(([keys, does]) => (
          <div key={does}>
            <dt>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{does}</dd>
          </div>
        ))}
      </dl>
      <div className="actions">
        <Button onClick={onClose}>Done</Button>
      </div>
    </Dialog>
  );
}
