// An execution's timeline and its table of events.
/** @import { Child, Overview, Visit } from "./types.js" */
/** @typedef {(run: Overview, query: URLSearchParams, change: (changes: Record<string, string | number>) => unknown) => Child} View */
import { ask } from "./api.js";
import { button, disclosure, duration, h, json, pagedTable, pill } from "./dom.js";

/** Whether a visit is in this Map iteration, or outside the Map. @param {Visit} visit @param {string} iteration such as `2.0` */
export function within(visit, iteration) {
  const [own, wanted] = [`${visit.iteration}.`, `${iteration}.`];
  return !iteration || !visit.iteration || own.startsWith(wanted) || wanted.startsWith(own);
}

/** The colour of an event, in either service. @param {string} type */
export function toneOf(type) {
  return /Failed$|TimedOut$|^FailState/.test(type) ? "failed toned" : "";
}

/** @param {URLSearchParams} query @param {Visit | undefined} visit @param {string} word */
function matches(query, visit, word) {
  const text = `${word} ${visit?.state ?? ""}`.toLowerCase();
  return (
    text.includes((query.get("filter") ?? "").toLowerCase()) && (!visit || within(visit, query.get("iteration") ?? ""))
  );
}

/** @param {Overview} run @param {number} visit @param {Parameters<View>[2]} change */
function stateLink(run, visit, change) {
  const { state, iteration } = run.visits[visit];
  return button([state, iteration && h("span", "muted", ` [${iteration}]`)], () => change({ state, visit }), "link");
}

/** Each visit after its parent, with the visits of an iteration together. @param {Visit[]} visits */
function nested(visits) {
  /** @type {Map<number | null, number[]>} */
  const children = new Map([null, ...visits.keys()].map((parent) => [parent, []]));
  visits.forEach(({ parent }, index) => children.get(parent)?.push(index));
  const item = (/** @type {number} */ index) => Number(visits[index].iteration.split(".").at(-1));
  /** @type {(parent: number | null, depth: number) => { index: number, depth: number }[]} */
  const below = (parent, depth) =>
    (children.get(parent) ?? [])
      .sort((a, b) => item(a) - item(b))
      .flatMap((index) => [{ index, depth }, ...below(index, depth + 1)]);
  return below(null, 0);
}

/** @type {View} */
export function timeline(run, query, change) {
  const { started } = run.execution;
  const end = run.events.at(-1)?.[1] ?? started;
  const percent = (/** @type {number} */ millis) => `${(100 * millis) / Math.max(1, end - started)}%`;
  const rows = nested(run.visits).filter(({ index }) => matches(query, run.visits[index], run.visits[index].status));
  const cells = (/** @type {typeof rows[0]} */ { index, depth }) => {
    const { status, from, until, tries } = run.visits[index];
    const [name, bar] = [stateLink(run, index, change), h("div", `bar ${status}`)];
    name.style.marginLeft = `${depth}em`;
    Object.assign(bar.style, {
      left: percent(from - started),
      width: percent((status === "running" ? end : until) - from),
    });
    return [
      name,
      pill(status),
      h("div", "track", bar),
      [status !== "running" && duration(until - from), tries > 1 && `, ${tries} tries`],
    ];
  };
  return pagedTable(
    ["State", "Status", `0 to ${duration(end - started)}`, "Took"],
    rows,
    cells,
    Number(query.get("page")),
    (page) => change({ page }),
  );
}

/** @type {View} */
export function eventTable(run, query, change) {
  const { arn, started } = run.execution;
  const rows = [...run.events.keys()].filter((index) =>
    matches(query, run.visits[run.events[index][2] ?? -1], run.events[index][0]),
  );
  const cells = (/** @type {number} */ index) => {
    const [type, time, visit] = run.events[index];
    const details = disclosure(h("span", toneOf(type), type), () => ask("event", { arn, id: index + 1 }).then(json));
    return [
      h("span", "muted", String(index + 1)),
      details,
      visit !== null && stateLink(run, visit, change),
      `+${duration(time - started)}`,
    ];
  };
  return pagedTable(["Id", "Event", "State", "Time"], rows, cells, Number(query.get("page")), (page) =>
    change({ page }),
  );
}
