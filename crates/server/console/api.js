// Requests to the server: AWS's own operations, and the console's questions.
/** @import { Answers } from "./types.js" */

const POLL_MILLIS = 700;

/** @param {string} path @param {object} body @param {Record<string, string>} headers */
async function post(path, body, headers) {
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The server does not answer. Is stepwell serve still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.message ?? answer.__type);
  return answer;
}

/** Calls Step Functions. @param {string} operation @param {object} request */
export function call(operation, request) {
  return post("/", request, { "X-Amz-Target": `AWSStepFunctions.${operation}` });
}

/**
 * @template {keyof Answers} Question
 * @param {Question} question @param {object} query @returns {Promise<Answers[Question]>}
 */
export function ask(question, query = {}) {
  return post(`/console/${question}`, query, {});
}

/** Repeats `refresh` while the page is open and in view. @param {AbortSignal} signal @param {() => Promise<void>} refresh */
export async function poll(signal, refresh) {
  for (let pause = POLL_MILLIS; ;) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (signal.aborted) return;
    if (document.hidden) continue;
    const start = performance.now();
    const problem = await refresh().then(
      () => "",
      (error) => error.message,
    );
    document.getElementById("connection")?.replaceChildren(problem);
    // An open page must not keep the server from its executions, however long their histories are.
    pause = Math.max(POLL_MILLIS, 4 * (performance.now() - start));
  }
}

/**
 * Shows an answer now, and again whenever it changes.
 * @template {keyof Answers} Question
 * @param {AbortSignal} signal @param {Question} question @param {() => object} query
 * @param {(answer: Answers[Question]) => void} show
 */
export async function watch(signal, question, query, show) {
  let [shown, latest] = ["", 0];
  const refresh = async () => {
    const turn = ++latest;
    const answer = await ask(question, query());
    const text = JSON.stringify(answer);
    if (turn !== latest || text === shown) return;
    shown = text;
    show(answer);
  };
  await refresh();
  poll(signal, refresh);
  return refresh;
}
