import { Search } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { setQuery } from "../state/address.js";
import { useKeys } from "../ui/keys.js";
import { groupTitles } from "./groups.js";

export interface Filters {
  q: string;
  /** A group, a state or an outcome. */
  state: string;
  label: string;
}

const states = ["waiting", "idle", "parked", "settled", "failed", "cancelled", "limited"];

/** The filters live in the address, so a bookmark keeps them. */
export function RunFilters({ filters, labels }: { filters: Filters; labels: string[] }): ReactNode {
  const search = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => search.current?.focus() });
  return (
    <search className="filters">
      <label className="search">
        <Search aria-hidden />
        <input
          ref={search}
          type="search"
          aria-label="Search runs"
          placeholder="Search runs"
          value={filters.q}
          onChange={(event) => setQuery({ q: event.target.value })}
        />
      </label>
      <select
        aria-label="State"
        value={filters.state}
        onChange={({ target }) => setQuery({ state: target.value })}
      >
        <option value="">All states</option>
        {Object.entries(groupTitles).map(([group, title]) => (
          <option key={group} value={group}>
            {title}
          </option>
        ))}
        <optgroup label="Only">
          {states.map((state) => (
            <option key={state}>{state}</option>
          ))}
        </optgroup>
      </select>
      <select
        aria-label="Label"
        value={filters.label}
        onChange={({ target }) => setQuery({ label: target.value })}
      >
        <option value="">All labels</option>
        {[...new Set([...labels, filters.label])].filter(Boolean).map((label) => (
          <option key={label} value={label}>
            {label}
          </option>
        ))}
      </select>
    </search>
  );
}
