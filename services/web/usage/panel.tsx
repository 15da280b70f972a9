import type { ReactNode } from "react";
import type { Loaded } from "../api/use-load.js";
import { Failed, Loading } from "../ui/states.js";

interface PanelProps<T> {
  title: string;
  control?: ReactNode;
  loaded: Loaded<T>;
  /** Shown when `children` gives nothing. */
  empty: ReactNode;
  children(data: T): ReactNode;
}

export function Panel<T>({ title, control, loaded, empty, children }: PanelProps<T>): ReactNode {
  const { data, error, reload } = loaded;

  function body(): ReactNode {
    if (error) return <Failed what="this" error={error} onRetry={reload} />;
    if (data === undefined) return <Loading what={title} />;
    return children(data) || <p className="panel-empty">{empty}</p>;
  }

  return (
    <section className="panel" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {control}
      </header>
      {body()}
    </section>
  );
}
