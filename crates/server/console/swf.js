// SWF's executions, and a history with each event joined to what it is about.
/** @import { Answers, Page, RunEvent } from "./types.js" */
import { watch } from "./api.js";
import { disclosure, duration, empty, fill, h, heading, json, link, pagedTable, pill, table, time } from "./dom.js";
import { toneOf } from "./history.js";
import { filteredList } from "./lists.js";
import { href, remember } from "./route.js";

const STATUSES = ["OPEN", "COMPLETED", "FAILED", "CANCELED", "TERMINATED", "CONTINUED_AS_NEW", "TIMED_OUT"];

/** @type {Page} */
export async function workflowsPage(query, signal) {
  const render = (/** @type {Answers["workflows"]} */ { rows }) => {
    if (!rows.length)
      return empty(
        "No SWF executions here",
        "Point an SWF client at this server, or loosen the filters.",
        `AWS_ENDPOINT_URL=${location.origin}`,
      );
    return table(
      ["Workflow id", "Status", "Type", "Domain", "Started", "Took"],
      rows.map((run) => [
        link(href("workflow", { run: run.runId }), run.workflowId),
        pill(run.status),
        `${run.name} ${run.version}`,
        run.domain,
        time(run.started),
        run.closed !== null && duration(run.closed - run.started),
      ]),
    );
  };
  return [
    heading("SWF executions", "Newest first, in every domain."),
    await filteredList(query, signal, "workflows", STATUSES, render),
  ];
}

/** @type {Page} */
export async function workflowPage(query, signal) {
  const [top, list] = [h("div", "stack"), h("div")];
  const search = h("input", {
    type: "search",
    placeholder: "Filter",
    ariaLabel: "Filter",
    value: query.get("filter") ?? "",
  });
  /** @type {RunEvent[]} */
  let events = [];
  const cells = (/** @type {RunEvent} */ { id, kind, subject, origin, timestamp, attributes }) => [
    h("span", "muted", String(id)),
    disclosure(h("span", toneOf(kind), kind), () => json(JSON.stringify(attributes, null, 2))),
    [subject && h("strong", {}, subject), origin && h("span", "muted", ` from event ${origin}`)],
    `+${duration(1000 * (timestamp - events[0].timestamp))}`,
  ];
  const show = (/** @type {Record<string, string | number>} */ changes) => {
    if (Object.keys(changes).length) remember(query, changes);
    const rows = events.filter(({ kind, subject }) =>
      `${kind} ${subject ?? ""}`.toLowerCase().includes(search.value.toLowerCase()),
    );
    fill(
      list,
      pagedTable(["Id", "Event", "About", "Time"], rows, cells, Number(query.get("page")), (page) => show({ page })),
    );
  };
  search.oninput = () => show({ filter: search.value, page: "" });
  await watch(
    signal,
    "workflow",
    () => ({ run: query.get("run") }),
    ({ run, events: all, waiting }) => {
      const facts = [`${run.name} ${run.version} · ${run.domain} · started `, time(run.started)];
      fill(
        top,
        heading(run.workflowId, facts, null, pill(run.status)),
        waiting.length > 0 && h("p", "notice running", `Waiting for ${waiting.join("; ")}`),
      );
      events = all;
      show({});
    },
  );
  return [top, h("section", "card", h("div", "tabs", h("h2", {}, "History"), search), list)];
}
