// Tasks that wait for a worker or a callback, and answering them by hand.
/** @import { OpenTasks, Task } from "./types.js" */
import { call } from "./api.js";
import { button, dialog, disclosure, editor, field, h, json, link, table } from "./dom.js";
import { href, nameOf } from "./route.js";

/** @param {Task} task */
function succeed({ state, input, token }) {
  const output = editor("{}", 6);
  dialog(
    `Answer “${state}”`,
    [field("Output", output, "JSON"), disclosure("What the task was given", () => json(input))],
    "Send success",
    async () => void (await call("SendTaskSuccess", { taskToken: token, output: output.value })),
  );
}

/** @param {Task} task */
function fail({ state, token }) {
  const [error, cause] = [h("input", { required: true }), editor("", 3)];
  dialog(
    `Fail “${state}”`,
    [field("Error", error, "the name that Retry and Catch match"), field("Cause", cause)],
    "Send failure",
    async () => void (await call("SendTaskFailure", { taskToken: token, error: error.value, cause: cause.value })),
  );
}

/** @param {OpenTasks} open @param {boolean} withExecution */
export function openTasks({ total, tasks }, withExecution) {
  const rows = tasks.map((task) => [
    [
      h("strong", {}, task.state),
      withExecution && [" in ", link(href("execution", { arn: task.execution }), nameOf(task.execution))],
    ],
    task.queued ? "a worker to take it" : "its task token",
    h(
      "div",
      "row end",
      button("Succeed…", () => succeed(task)),
      button("Fail…", () => fail(task)),
    ),
  ]);
  const rest = total > tasks.length && h("p", "pager muted", "The oldest ", tasks.length, " of ", total);
  return total > 0 && h("section", "card waiting", table(["Open task", "Waits for", ""], rows), rest);
}
