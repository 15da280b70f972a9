import { type ReactNode, useState } from "react";
import { visibleLine } from "../../shared/base/visible-text.js";
import { figure } from "../../shared/wording/figures.js";
import type { Bar } from "./bars.js";

interface RankingProps {
  bars: Bar[];
  showName?(name: string): ReactNode;
}

const firstBars = 6;

export function Ranking({ bars, showName = visibleLine }: RankingProps): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? bars : bars.slice(0, firstBars);
  return (
    <>
      <ul className="ranking">
        {shown.map(({ name, value, words }) => (
          <li key={name}>
            <span>{showName(name)}</span>
            <span className="figure">{words}</span>
            <progress aria-hidden value={value} max={bars[0]?.value || 1} />
          </li>
        ))}
      </ul>
      {shown.length < bars.length && (
        <button type="button" className="unfold" onClick={() => setShowsAll(true)}>
          Show all {figure(bars.length)}
        </button>
      )}
    </>
  );
}
