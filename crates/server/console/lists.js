// The pages that list machines, executions and activities.
/** @import { Answers, Child, Page } from "./types.js" */
import { ask, watch } from "./api.js";
import { button, duration, empty, field, fill, h, heading, link, pill, select, table, time } from "./dom.js";
import { href, nameOf, remember } from "./route.js";
import { openTasks } from "./tasks.js";

const STATUSES = ["RUNNING", "SUCCEEDED", "FAILED", "TIMED_OUT", "ABORTED"];

/** @param {string} arn */
const regionOf = (arn) => arn.split(":")[3];

/** @type {Page} */
export async function machinesPage(query, signal) {
  const list = h("div");
  const search = h("input", { type: "search", value: query.get("name") ?? "" });
  /** @type {Answers["machines"]} */
  let machines = [];
  const show = () => {
    const rows = machines
      .filter(({ arn }) => nameOf(arn).toLowerCase().includes(search.value.toLowerCase()))
      .map(({ arn, express, states, latest }) => [
        link(href("machine", { arn }), nameOf(arn)),
        express ? "Express" : "Standard",
        states,
        regionOf(arn),
        latest
          ? link(href("execution", { arn: latest.arn }), [pill(latest.status), " ", time(latest.started)])
          : h("span", "muted", "never run"),
      ]);
    const advice = [
      "Create one with any AWS client, try the ",
      link(href("playground"), "playground"),
      ", or serve a template:",
    ];
    fill(
      list,
      machines.length
        ? table(["Name", "Type", "States", "Region", "Latest execution"], rows)
        : empty("No state machines yet", advice, "stepwell serve --template template.yaml"),
    );
  };
  search.oninput = () => (remember(query, { name: search.value }), show());
  await watch(
    signal,
    "machines",
    () => ({}),
    (answer) => ((machines = answer), show()),
  );
  return [
    heading("State machines", "Everything on this server, in every region."),
    h("section", "card", h("div", "filters", field("Name", search)), list),
  ];
}

/**
 * A live list that the server filters and pages.
 * @template {"executions" | "workflows"} Question
 * @param {URLSearchParams} query @param {AbortSignal} signal @param {Question} question @param {string[]} statuses
 * @param {(answer: Answers[Question]) => Child} render
 * @param {{ fixed?: object, machines?: string[] }} options
 */
export async function filteredList(query, signal, question, statuses, render, { fixed, machines } = {}) {
  const list = h("div");
  const change = (/** @type {Record<string, string>} */ changes) => (
    remember(query, { from: "", ...changes }),
    refresh()
  );
  const refresh = await watch(
    signal,
    question,
    () => ({ ...Object.fromEntries(query), ...fixed }),
    (answer) => {
      const [from, next] = [query.get("from"), answer.next];
      const pager = h(
        "div",
        "pager",
        from && button("Newest", () => change({})),
        next && button("Older", () => change({ from: next })),
      );
      fill(list, render(answer), (from || next) && pager);
    },
  );
  const filter = (/** @type {string} */ label, /** @type {HTMLInputElement | HTMLSelectElement} */ control) => {
    control.value = query.get(label.toLowerCase()) ?? "";
    control.oninput = () => change({ [label.toLowerCase()]: control.value });
    return field(label, control);
  };
  const among = (/** @type {string[]} */ values, /** @type {(value: string) => string} */ text) =>
    select(
      ["", ...values].map((value) => [value, value ? text(value) : "any"]),
      "",
    );
  const filters = h(
    "div",
    "filters",
    filter("Name", h("input", { type: "search" })),
    filter(
      "Status",
      among(statuses, (status) => status.toLowerCase().replaceAll("_", " ")),
    ),
    machines && filter("Machine", among(machines, nameOf)),
  );
  return h("section", "card", filters, list);
}

/** @param {URLSearchParams} query @param {AbortSignal} signal @param {string} [machine] the only one to list */
export async function executionList(query, signal, machine) {
  const machines = machine ? undefined : (await ask("machines")).map(({ arn }) => arn);
  const render = (/** @type {Answers["executions"]} */ { rows, next }) => {
    if (!rows.length)
      return empty(
        "No executions here",
        next ? "Older ones may match." : "Start one from a state machine's page, or loosen the filters.",
      );
    return table(
      ["Name", "Status", ...(machine ? [] : ["Machine"]), "Started", "Took"],
      rows.map((row) => [
        link(href("execution", { arn: row.arn }), row.name),
        pill(row.status),
        ...(machine ? [] : [link(href("machine", { arn: row.machine }), nameOf(row.machine))]),
        time(row.started),
        row.stopped !== null && duration(row.stopped - row.started),
      ]),
    );
  };
  return filteredList(query, signal, "executions", STATUSES, render, { machines, fixed: machine ? { machine } : {} });
}

/** @type {Page} */
export async function executionsPage(query, signal) {
  return [heading("Executions", "Newest first, Express runs included."), await executionList(query, signal)];
}

/** @type {Page} */
export async function activitiesPage(_query, signal) {
  const contents = h("div", "stack");
  await watch(
    signal,
    "activities",
    () => ({}),
    ({ activities, open }) => {
      const rows = activities.map(({ arn, waiting, pollers }) => [
        [h("strong", {}, nameOf(arn)), h("div", "muted", arn)],
        waiting,
        [pollers, waiting > 0 && !pollers && h("span", "muted", " (no worker is free to take its tasks)")],
      ]);
      const list = rows.length
        ? table(["Activity", "Waiting tasks", "Pollers"], rows)
        : empty("No activities yet", "Declare one in the template, or call CreateActivity.");
      fill(contents, h("section", "card", list), openTasks(open, true));
    },
  );
  return [heading("Activities", "Queues, workers, and every task that waits for an answer."), contents];
}
