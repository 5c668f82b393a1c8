// The parts that pages are built from. Strings only ever become text nodes, never markup.
/** @import { Child, Failure } from "./types.js" */

const PAGE_ROWS = 100;
const MOST_HIGHLIGHTED = 60_000;

/** @type {Record<string, [tone: string, sign: string]>} */
const STATUSES = {
  succeeded: ["succeeded", "✓"],
  completed: ["succeeded", "✓"],
  running: ["running", "●"],
  open: ["running", "●"],
  failed: ["failed", "✕"],
  "timed out": ["failed", "✕"],
  error: ["failed", "✕"],
  caught: ["caught", "!"],
  warning: ["caught", "!"],
};

/** @param {Child} child @returns {(Node | string)[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === false || child === null || child === undefined || child === "") return [];
  return [typeof child === "number" ? child.toLocaleString() : child];
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties its class, or its properties
 * @param {Child[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = Object.assign(
    document.createElement(tag),
    typeof properties === "string" ? { className: properties } : properties,
  );
  element.append(...nodes(children));
  return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/** Replaces what an element holds, keeping the keyboard's place in it. @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  const stops = () => [...element.querySelectorAll("a, button, select, summary, [tabindex]")];
  const place = document.activeElement ? stops().indexOf(document.activeElement) : -1;
  element.replaceChildren(...nodes(children));
  if (place >= 0) /** @type {HTMLElement | undefined} */ (stops()[place])?.focus({ preventScroll: true });
}

/** @param {string} href @param {Child} text */
export const link = (href, text) => h("a", { href }, text);

/** @param {Child} text @param {() => unknown} action shown in a dialog if it fails */
export function button(text, action, className = "") {
  const onclick = () =>
    Promise.resolve()
      .then(action)
      .catch((error) => dialog("That did not work", problem(error)));
  return h("button", { type: "button", className, onclick }, text);
}

/** @param {string} status */
export function pill(status) {
  const word = status.toLowerCase().replaceAll("_", " ");
  const [tone, sign] = STATUSES[word] ?? ["aborted", "–"];
  return h("span", `pill ${tone}`, h("span", { ariaHidden: "true" }, sign), word);
}

/** @param {string} title @param {Child} detail @param {Child} [actions] @param {Child} [beside] */
export function heading(title, detail, actions, beside) {
  document.title = `${title} · stepwell`;
  const name = h("div", {}, h("div", "row", h("h1", {}, title), beside), h("p", "muted", detail));
  return h("div", "heading", name, h("div", "row", actions));
}

/** @param {string} title @param {Child} advice @param {string} [command] */
export function empty(title, advice, command) {
  return h("div", "empty", h("h2", {}, title), h("p", "muted", advice), command && h("code", {}, command));
}

/** @param {unknown} error */
export function problem(error) {
  return h("p", { className: "notice failed", role: "alert" }, error instanceof Error ? error.message : String(error));
}

/** @param {Failure} failure */
export function failure({ error, cause }) {
  return (error || cause) && h("div", "notice failed", h("strong", {}, error), cause && h("pre", {}, cause));
}

/** @param {string[]} columns @param {Child[][]} rows */
export function table(columns, rows) {
  const head = h(
    "tr",
    {},
    columns.map((column) => h("th", { scope: "col" }, column)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h("td", {}, cell)),
    ),
  );
  return h("div", "scroller", h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

/**
 * A table that shows one page of many rows.
 * @template Row
 * @param {string[]} columns @param {Row[]} rows @param {(row: Row) => Child[]} cells
 * @param {number} wanted the page, from 0 @param {(page: number) => void} turn
 */
export function pagedTable(columns, rows, cells, wanted, turn) {
  if (!rows.length) return empty("Nothing matches", "Clear the filter to see everything.");
  const last = Math.ceil(rows.length / PAGE_ROWS) - 1;
  const page = Math.max(0, Math.min(wanted || 0, last));
  const shown = rows.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);
  const go = (/** @type {string} */ text, /** @type {number} */ to) =>
    Object.assign(
      button(text, () => turn(to)),
      { disabled: to === page || to < 0 || to > last },
    );
  const range = h("span", "muted", page * PAGE_ROWS + 1, "–", page * PAGE_ROWS + shown.length, " of ", rows.length);
  const pager = h(
    "div",
    "pager",
    range,
    go("First", 0),
    go("Previous", page - 1),
    go("Next", page + 1),
    go("Last", last),
  );
  return [table(columns, shown.map(cells)), last > 0 && pager];
}

/** Indented JSON, coloured. @param {string} text */
export function json(text) {
  const parts = text.length > MOST_HIGHLIGHTED ? [text] : text.split(/("(?:[^"\\]|\\.)*":?)/);
  const spans = parts.map((part, index) => (index % 2 ? h("span", part.endsWith(":") ? "key" : "string", part) : part));
  return h("pre", { className: "json", tabIndex: 0 }, spans);
}

/** @param {Child} summary @param {() => Child | Promise<Child>} contents made when it is first opened */
export function disclosure(summary, contents) {
  const details = h("details", {}, h("summary", {}, summary));
  const open = async () => details.append(...nodes(await Promise.resolve().then(contents).catch(problem)));
  details.addEventListener("toggle", open, { once: true });
  return details;
}

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  control.ariaLabel = label;
  return h("label", "field", h("span", {}, label, hint && h("span", "muted", ` ${hint}`)), control);
}

/** @param {string} value @param {number} rows */
export const editor = (value, rows) => h("textarea", { value, rows, spellcheck: false, wrap: "off" });

/** @param {[value: string, text: string][]} options @param {string} value */
export function select(options, value) {
  return h(
    "select",
    {},
    options.map(([option, text]) => h("option", { value: option, selected: option === value }, text)),
  );
}

/**
 * A modal form. It stays open, with what was typed, if its action fails or returns something to show.
 * @param {string} title @param {Child} contents @param {string} [verb] @param {() => Promise<Child | void>} [action]
 */
export function dialog(title, contents, verb, action) {
  const outcome = h("div", { ariaLive: "polite" });
  const submit = h("button", "primary", verb);
  const buttons = h(
    "div",
    "pager",
    button("Close", () => modal.close()),
    verb && submit,
  );
  const form = h("form", "stack", h("h2", {}, title), contents, buttons);
  /** @type {HTMLDialogElement} */
  const modal = h("dialog", { ariaLabel: title, onclose: () => modal.remove() }, form, outcome);
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    const shown = await action?.().catch(problem);
    submit.disabled = false;
    if (!shown) return modal.close();
    fill(outcome, shown);
    submit.focus();
  };
  document.body.append(modal);
  modal.showModal();
}

/** @param {number} millis since the epoch */
export function time(millis) {
  const date = new Date(millis);
  return h(
    "time",
    { dateTime: date.toISOString() },
    date.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" }),
  );
}

/** @param {number} millis */
export function duration(millis) {
  const seconds = Math.floor(millis / 1000);
  if (seconds < 1) return `${Math.round(millis)} ms`;
  if (seconds < 60) return `${(millis / 1000).toFixed(1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}
