import type { ReactNode } from "react";
import { Bar, BarChart, CartesianGrid, Tooltip, XAxis, YAxis } from "recharts";
import { money } from "../../shared/wording/figures.js";
import { compactFigure, type Bar as DayBar, type Measure } from "./bars.js";

const dayFormat = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
const dayWords = (day: string): string => dayFormat.format(new Date(day));

const bareAxis = { axisLine: false, tickLine: false, tick: { fill: "var(--grey)" } };

export function DayChart({ bars, measure }: { bars: DayBar[]; measure: Measure }): ReactNode {
  const tickWords = (value: number): string =>
    measure === "cost"
      ? value === 0 || value >= 10
        ? `$${compactFigure(value)}`
        : money(value)
      : compactFigure(value);
  return (
    <BarChart responsive width="100%" height={220} data={bars} aria-label={`The ${measure} of each day`}>
      <CartesianGrid vertical={false} stroke="var(--border)" />
      <XAxis dataKey="name" tickFormatter={dayWords} minTickGap={32} {...bareAxis} />
      <YAxis niceTicks="snap125" tickCount={6} width={52} tickFormatter={tickWords} {...bareAxis} />
      <Tooltip
        isAnimationActive={false}
        cursor={{ fill: "var(--sunken)" }}
        content={({ payload: [shown] }) =>
          shown && (
            <p className="tooltip" role="status">
              {dayWords(shown.payload.name)}: <strong>{shown.payload.words}</strong>
            </p>
          )
        }
      />
      <Bar
        dataKey="value"
        fill="var(--bar)"
        radius={[3, 3, 0, 0]}
        maxBarSize={40}
        isAnimationActive={false}
      />
    </BarChart>
  );
}
