import { ChevronDown, ChevronUp, Search, TriangleAlert } from "lucide-react";
import { type FormEvent, type ReactNode, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { limits } from "../../shared/base/limits.js";
import { figure } from "../../shared/wording/figures.js";
import { useAction } from "../api/use-action.js";

import { Button, IconButton } from "../ui/button.js";
import { useKeys } from "../ui/keys.js";
import { Problem } from "../ui/states.js";
import { hasText, isFailure } from "./matching.js";
import { createScanner, type Scanner } from "./scanner.js";

interface FindBarProps {
  sessionId: string;
  /** The `seq` of the marked row. */
  at?: number;
  /** The words that were last looked for. */
  found: string;
  onJump(seq: number, words: string): void;
  children?: ReactNode;
}

/** Both searches cover the whole log, not only the part that the page holds. */
export function FindBar({ sessionId, at, found, onJump, children }: FindBarProps): ReactNode {
  const [words, setWords] = useState(found);
  const [outcome, setOutcome] = useState("");
  const field = useRef<HTMLInputElement>(null);
  const scanning = useRef<AbortController>(undefined);
  const action = useAction();
  const matches = useMemo(() => createScanner(sessionId, hasText(words)), [sessionId, words]);
  const failures = useMemo(() => createScanner(sessionId, isFailure), [sessionId]);
  useEffect(() => () => scanning.current?.abort(), []);

  function go(scan: Scanner, step: 1 | -1): void {
    const isFind = scan === matches;
    if (isFind && words === "") return;
    void action.run(async () => {
      scanning.current = new AbortController();
      const hits = await scan(scanning.current.signal);
      const from = isFind && words !== found ? undefined : at;
      const next =
        step > 0 ? hits.find((seq) => seq > (from ?? 0)) : hits.findLast((seq) => seq < (from ?? 0));
      const hit = next ?? hits.at(step > 0 ? 0 : -1);
      if (hit === undefined) return setOutcome(isFind ? "No match" : "No failure");
      const all = `${figure(hits.length)}${hits.length >= limits.consoleFindHits ? "+" : ""}`;
      setOutcome(`${isFind ? "" : "Failure "}${figure(hits.indexOf(hit) + 1)} of ${all}`);
      onJump(hit, isFind ? words : "");
    });
  }

  // A hit of the search in Runs names its words, and no place.
  const goToFirst = useEffectEvent(() => at === undefined && go(matches, 1));
  useEffect(() => void goToFirst(), []);

  function submit(event: FormEvent): void {
    event.preventDefault();
    go(matches, 1);
  }

  useKeys({ "/": () => field.current?.focus(), n: () => go(failures, 1) });
  return (
    <search className="find-bar" aria-label="This run">
      <form className="search" onSubmit={submit}>
        <Search aria-hidden />
        <input
          ref={field}
          type="search"
          aria-label="Find in this run"
          placeholder="Find in this run"
          value={words}
          onChange={({ target }) => {
            setWords(target.value);
            setOutcome("");
          }}
        />
      </form>
      {words !== "" && <IconButton icon={ChevronUp} label="Previous match" onClick={() => go(matches, -1)} />}
      {words !== "" && <IconButton icon={ChevronDown} label="Next match" onClick={() => go(matches, 1)} />}
      <output>{action.isBusy ? "Looking…" : outcome}</output>
      <Button kind="quiet" icon={TriangleAlert} title="Next failure" onClick={() => go(failures, 1)}>
        <span className="wide-only">Next failure</span>
      </Button>
      {children}
      <Problem error={action.error} />
    </search>
  );
}
