// One execution, live: its controls, its graph, timeline and events, and the chosen state.
/** @import { Overview, Page } from "./types.js" */
import { ask, call, poll } from "./api.js";
import { button, dialog, duration, failure, field, fill, h, heading, json, link, pill, time } from "./dom.js";
import { graphView } from "./graph.js";
import { eventTable, timeline, within } from "./history.js";
import { inspector, unvisited } from "./inspector.js";
import { startExecution } from "./machine.js";
import { href, nameOf, remember } from "./route.js";
import { openTasks } from "./tasks.js";

const TABS = ["Graph", "Timeline", "Events"];

/** @param {string} executionArn */
function stop(executionArn) {
  const cause = h("input");
  dialog(
    "Stop this execution?",
    field("Cause", cause, "optional"),
    "Stop execution",
    async () => void (await call("StopExecution", { executionArn, cause: cause.value || undefined })),
  );
}

/** @param {Overview} run @param {() => Promise<void>} refresh */
function summary(run, refresh) {
  const { arn, name, status, started, stopped } = run.execution;
  // A Map Run's child belongs to MACHINE/LABEL.
  const [machine] = run.execution.machine.split("/");
  const facts = [
    link(href("machine", { arn: machine }), nameOf(machine)),
    run.express && " · Express",
    run.mapRun && " · child of a Map Run",
    " · started ",
    time(started),
    stopped !== null && ` · took ${duration(stopped - started)}`,
  ];
  const actions = [
    run.sleeping && button("Skip wait", () => ask("skip-waits", { arn }).then(refresh)),
    status === "RUNNING" && !run.express && button("Stop…", () => stop(arn)),
    !run.mapRun && button("Run again…", () => startExecution(machine, run.input ?? undefined)),
    run.redrivable && button("Redrive", () => call("RedriveExecution", { executionArn: arn }).then(refresh), "primary"),
  ];
  return [heading(name, facts, actions, pill(status)), failure(run), openTasks(run.open, false)];
}

/** @param {Overview} run */
function ends({ input, output }) {
  const advice = h("p", "muted", "Choose a state to see its data at each stage.");
  return [
    h("h2", {}, "Execution"),
    advice,
    input && [h("h3", {}, "Input"), json(input)],
    output && [h("h3", {}, "Output"), json(output)],
  ];
}

/** @type {Page} */
export async function executionPage(query, signal) {
  const get = (/** @type {string} */ name) => query.get(name) ?? "";
  const arn = get("arn");
  let run = /** @type {Overview} */ (await ask("execution", { arn, iteration: get("iteration") }));
  let inspected = "";
  const [top, tabs, view] = [h("div", "stack"), h("div", "row"), h("div")];
  const side = h("aside", { className: "card padded inspector", ariaLabel: "Chosen state" });
  const graph = graphView((state) => change({ state, visit: "" }));
  const search = h("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter", value: get("filter") });
  search.oninput = () => change({ filter: search.value, page: "" });

  /** @param {Record<string, string | number>} changes */
  function change(changes) {
    remember(query, changes);
    return "iteration" in changes ? refresh(true) : show();
  }

  async function refresh(always = false) {
    const news = await ask("execution", {
      arn,
      iteration: get("iteration"),
      since: always ? undefined : run.events.length,
    });
    if (!news || signal.aborted || news.events.length < run.events.length) return;
    run = news;
    fill(top, summary(run, refresh));
    await show();
  }

  async function show() {
    const [tab, iteration] = [get("tab") || "Graph", get("iteration")];
    const tabButton = (/** @type {string} */ name) =>
      Object.assign(
        button(name, () => change({ tab: name, page: "" }), "tab"),
        { ariaPressed: String(name === tab) },
      );
    fill(
      tabs,
      TABS.map(tabButton),
      iteration && button(`Iteration ${iteration} only ✕`, () => change({ iteration: "" })),
    );
    search.hidden = tab === "Graph";
    if (tab === "Graph") {
      if (view.firstChild !== graph.element) fill(view, graph.element);
      graph.show(run.graph, get("state"));
    } else {
      fill(view, (tab === "Events" ? eventTable : timeline)(run, query, change));
    }

    const visits = [...run.visits.keys()].filter(
      (index) => run.visits[index].state === get("state") && within(run.visits[index], iteration),
    );
    const chosen =
      visits.find((index) => String(index) === get("visit")) ??
      visits.findLast((index) => run.visits[index].status === "failed") ??
      visits.at(-1);
    const subject = JSON.stringify(
      chosen === undefined ? [get("state"), run.output] : [chosen, run.visits[chosen], visits.length],
    );
    if (subject === inspected) return;
    inspected = subject;
    const back = button("Close", () => change({ state: "", visit: "" }));
    const contents =
      chosen !== undefined
        ? await inspector(run, chosen, visits, change, back)
        : get("state")
          ? unvisited(get("state"), back)
          : ends(run);
    if (subject === inspected) fill(side, contents);
  }

  fill(top, summary(run, refresh));
  await show();
  poll(signal, refresh);
  return [top, h("div", "split", h("section", "card", h("div", "tabs", tabs, search), view), side)];
}
