// An agent's Markdown. It can make no element but these, load nothing, and link only to the web.
import type { Nodes } from "hast";
import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { limits } from "../../shared/base/limits.js";
import { visibleCommand, visibleProse } from "../../shared/base/visible-text.js";
import { Boundary } from "../ui/boundary.js";
import { highlightLines } from "./highlight.js";
import { isCheapMarkdown } from "./markdown-cost.js";
import { Tokens } from "./tokens.js";

/** Its words may name another place, so the host that it leads to stands beside them. */
function WebLink({ href = "", children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!/^https?:\/\//i.test(href) || !URL.canParse(href)) return <span title={href}>{children}</span>;
  const url = new URL(href);
  const isOwnAddress =
    typeof children === "string" && [children, `${children}/`].includes(url.href) && url.username === "";
  return (
    <>
      <a href={href} title={href} target="_blank" rel="noreferrer">
        {children}
      </a>
      {!isOwnAddress && <span className="grey"> ({url.host})</span>}
    </>
  );
}

/** An entity such as `&#x202e;` becomes a control character only as the text is parsed. */
function showControls(node: Nodes): void {
  if (node.type === "text") node.value = visibleProse(node.value);
  if ("children" in node) node.children.forEach(showControls);
}

const Heading = ({ children }: { children?: ReactNode }): ReactNode => <p className="heading">{children}</p>;

const components: Components = {
  a: WebLink,
  img: ({ src, alt }) => <WebLink href={src}>[image{alt ? `: ${visibleProse(alt)}` : ""}]</WebLink>,
  input: ({ checked }) => (checked ? "☑" : "☐"),
  // The page's own outline stays the page's.
  h1: Heading,
  h2: Heading,
  h3: Heading,
  h4: Heading,
  h5: Heading,
  h6: Heading,
  code({ className = "", children = "" }) {
    const lines = highlightLines(visibleCommand(String(children)), className.replace("language-", ""));
    const tokens = lines.flatMap((line, at) => (at === 0 ? line : [{ text: "\n" }, ...line]));
    return (
      <code>
        <Tokens tokens={tokens} />
      </code>
    );
  },
};

const plugins = [remarkGfm];
const afterParsing = [() => showControls];

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const visible = visibleProse(text);
  const plain = <p className="plain-text">{visible}</p>;
  if (text.length > limits.consoleStyledLength || !isCheapMarkdown(visible)) return plain;
  return (
    <div className="markdown">
      <Boundary fallback={() => plain}>
        <ReactMarkdown remarkPlugins={plugins} rehypePlugins={afterParsing} components={components}>
          {visible}
        </ReactMarkdown>
      </Boundary>
    </div>
  );
});
