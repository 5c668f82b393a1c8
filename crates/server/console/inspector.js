// One visit to one state: its data at each stage, its children, and trying it on other data.
/** @import { Child, Overview, Stages, VisitDetails } from "./types.js" */
import { ask, call } from "./api.js";
import { button, dialog, disclosure, editor, failure, field, h, json, link, pill, select } from "./dom.js";
import { href, nameOf } from "./route.js";

/** A state's other visits are reached through the timeline. */
const MOST_OFFERED = 200;

/** What each stage is called, and what it is. @type {Record<string, [string, string]>} */
const STAGES = {
  input: ["Input", "what the state received"],
  afterInputPath: ["After InputPath", "the part that it works on"],
  afterParameters: ["After Parameters", "what its work is given"],
  afterArguments: ["After Arguments", "what its work is given"],
  result: ["Result", "what its work gave back"],
  afterResultSelector: ["After ResultSelector", "the result, reshaped"],
  afterResultPath: ["After ResultPath", "the result, placed in the original input"],
  output: ["Output", "what the next state receives"],
};

/** @param {Stages} stages */
function stageList({ data, next, variables, ...failed }) {
  const steps = data.map(({ name, rule, data: text }, index) => {
    const [title, meaning] = STAGES[name] ?? [name.replace(/^after/, "After "), ""];
    const isIdle = name.startsWith("after") && !rule && text === data[index - 1]?.data;
    const note = h("span", "muted", isIdle ? "not set, so nothing changes" : meaning);
    return h(
      "li",
      isIdle ? "idle" : "",
      name === "output" && failure(failed),
      h("h3", {}, title, " ", note),
      rule && h("code", { className: "rule", title: rule }, rule),
      !isIdle && json(text),
    );
  });
  return [
    h("ol", "stages", steps),
    data.at(-1)?.name !== "output" && failure(failed),
    next && h("p", {}, "Next: ", h("strong", {}, next)),
    variables !== "{}" && [h("h3", {}, "Variables ", h("span", "muted", "after this state")), json(variables)],
  ];
}

/** @param {string} arn @param {number} visit @param {string} state @param {VisitDetails} details */
function testState(arn, visit, state, details) {
  const [input, variables, result] = [
    editor(details.stages.data[0].data, 8),
    editor(details.variables, 2),
    editor(details.result ?? "", 4),
  ];
  const perform = h("input", { type: "checkbox", onchange: () => (result.disabled = perform.checked) });
  const fields = [
    h("p", "muted", "Runs this one state. The execution is not changed."),
    field("Input", input),
    field("Variables", variables),
    ["Task", "Map", "Parallel"].includes(details.type) &&
      field("Result", result, "stands in for its work; leave it empty to stop there"),
    details.type === "Task" && h("label", "row", perform, "Really perform the Task instead"),
  ];
  dialog(`Test “${state}”`, fields, "Run state", async () =>
    stageList(
      await ask("test-state", {
        arn,
        visit,
        input: input.value,
        variables: variables.value,
        result: result.value,
        perform: perform.checked ? "yes" : "",
      }),
    ),
  );
}

/** @param {string} mapRunArn @param {string} [nextToken] @returns {Promise<HTMLElement>} */
async function mapRunChildren(mapRunArn, nextToken) {
  /** @type {{ executions: { executionArn: string, name: string, status: string }[], nextToken?: string }} */
  const page = await call("ListExecutions", { mapRunArn, nextToken, maxResults: 20 });
  const rows = page.executions.map(({ executionArn, name, status }) =>
    h("p", "row", pill(status), link(href("execution", { arn: executionArn }), name)),
  );
  const more = button("More", async () => more.replaceWith(await mapRunChildren(mapRunArn, page.nextToken)));
  return h("div", "stack tight", rows, page.nextToken && more);
}

/** @param {string} state @param {Child} back */
export function unvisited(state, back) {
  return [
    h("div", "heading", h("h2", {}, state), back),
    h(
      "p",
      "muted",
      "This execution has not entered this state. A Distributed Map's states run in its child executions.",
    ),
  ];
}

/**
 * @param {Overview} run @param {number} chosen @param {number[]} visits all those to the same state
 * @param {(changes: Record<string, string | number>) => unknown} change @param {Child} back
 */
export async function inspector(run, chosen, visits, change, back) {
  const [{ arn }, { state, status, iteration }] = [run.execution, run.visits[chosen]];
  const details = await ask("visit", { arn, visit: chosen });
  const first = Math.max(0, visits.indexOf(chosen) - MOST_OFFERED / 2);
  const picker = select(
    visits.slice(first, first + MOST_OFFERED).map((index, offset) => {
      const visit = run.visits[index];
      return [
        String(index),
        `${first + offset + 1} of ${visits.length}: ${visit.status}${visit.iteration && `, iteration ${visit.iteration}`}`,
      ];
    }),
    String(chosen),
  );
  picker.onchange = () => change({ visit: picker.value });
  const children = [
    ...details.children.map((child) => h("p", {}, link(href("execution", { arn: child }), nameOf(child)))),
    ...(details.mapRun ? [await mapRunChildren(details.mapRun)] : []),
  ];
  return [
    h(
      "div",
      "heading",
      h("div", "row", h("h2", {}, state), pill(status)),
      h(
        "div",
        "row",
        button("Test state…", () => testState(arn, chosen, state, details)),
        back,
      ),
    ),
    visits.length > 1 && field("Visit", picker),
    iteration &&
      h(
        "p",
        {},
        button(`Show only iteration ${iteration}`, () => change({ iteration, visit: chosen }), "link"),
      ),
    details.errors.length > 1 &&
      h("p", "muted", `${details.errors.length} tries; met ${[...new Set(details.errors.filter(Boolean))].join(", ")}`),
    children.length > 0 && [h("h3", {}, "Child executions"), children],
    stageList(details.stages),
    disclosure("Definition", () => json(details.definition)),
  ];
}
