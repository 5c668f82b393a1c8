// One state machine: its picture, its executions, and starting another.
import { ask, call, watch } from "./api.js";
import { button, dialog, disclosure, editor, field, fill, h, heading, json, select } from "./dom.js";
import { graphView } from "./graph.js";
import { executionList } from "./lists.js";
import { href, nameOf } from "./route.js";

/** @param {string} arn @param {string} [lastInput] */
export async function startExecution(arn, lastInput) {
  const { testCases } = await ask("machine", { arn });
  const input = editor(lastInput ?? sessionStorage.getItem(arn) ?? "{}", 10);
  const name = h("input");
  const testCase = select(
    ["", ...testCases].map((name) => [name, name || "none: perform the Tasks"]),
    "",
  );
  const fields = [
    field("Input", input, "JSON"),
    field("Name", name, "optional"),
    testCases.length > 0 && field("Mock test case", testCase),
  ];
  dialog(`Start ${nameOf(arn)}`, fields, "Start", async () => {
    const stateMachineArn = testCase.value ? `${arn}#${testCase.value}` : arn;
    const started = await call("StartExecution", {
      stateMachineArn,
      input: input.value,
      name: name.value || undefined,
    });
    location.hash = href("execution", { arn: started.executionArn });
    sessionStorage.setItem(arn, input.value);
  });
}

/** @type {import("./types.js").Page} */
export async function machinePage(query, signal) {
  const arn = query.get("arn") ?? "";
  const [top, source, graph] = [h("div"), h("section", "card padded"), graphView()];
  await watch(
    signal,
    "machine",
    () => ({ arn }),
    ({ express, definition, graph: picture }) => {
      const actions = [
        button(
          "Open in playground",
          () => (location.hash = href("playground", { definition, input: "{}", mocks: "{}" })),
        ),
        button("Start execution", () => startExecution(arn), "primary"),
      ];
      fill(top, heading(nameOf(arn), [express ? "Express" : "Standard", " · ", arn], actions));
      fill(
        source,
        disclosure("Definition", () => json(definition)),
      );
      graph.show(picture);
    },
  );
  return [
    top,
    h(
      "div",
      "split",
      h("section", "card", graph.element),
      h("div", "stack", await executionList(query, signal, arn), source),
    ),
  ];
}
