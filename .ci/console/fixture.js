// A server on the example's template, with its real functions, and a headless browser in front of it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { after, afterEach, before } from "node:test";
import { chromium } from "playwright-core";

const FUNCTIONS = {
  HelloFunction: "hello",
  ValidateOrder: "validate-order",
  ApproveOrder: "approve-order",
  CheckStock: "check-stock",
  ChargeCard: "charge-card",
  RefundCard: "refund-card",
};
const OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

export let page;
let url, server, browser;
const complaints = [];

before(async () => {
  const functions = Object.entries(FUNCTIONS).flatMap(([id, name]) => [
    "--function",
    `${id}=${process.cwd()}/target/debug/${name}`,
  ]);
  const options =
    "serve --in-memory --port 0 --template infra/template.yaml --mock-config .ci/console/mocks.json".split(" ");
  const env = { PATH: process.env.PATH, AWS_EC2_METADATA_DISABLED: "true" };
  server = spawn(process.env.STEPWELL ?? "target/debug/stepwell", [...options, ...functions], {
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  url = await new Promise((resolve, reject) => {
    let log = "";
    server.stderr.on("data", (text) => {
      const found = /listening on (\S+) /.exec((log += text));
      if (found) resolve(found[1]);
    });
    server.on("exit", () => reject(new Error(log)));
  });
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: OFFLINE });
  page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  page.setDefaultTimeout(15_000);
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && complaints.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || complaints.push(request.url()));
});

afterEach(() => assert.deepEqual(complaints.splice(0), []));

after(async () => {
  await browser?.close();
  if (server.kill()) await once(server, "exit");
});

export async function call(target, request) {
  const headers = { "X-Amz-Target": target.includes(".") ? target : `AWSStepFunctions.${target}` };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(request) });
  const text = await response.text();
  assert.ok(response.ok, text);
  return JSON.parse(text || "{}");
}

/** Creates a machine that starts at the first of these states, and runs it. */
export async function execute(name, States, input = {}, type = "STANDARD") {
  const definition = JSON.stringify({ StartAt: Object.keys(States)[0], States });
  const { stateMachineArn } = await call("CreateStateMachine", {
    name,
    definition,
    type,
    roleArn: "arn:aws:iam::123456789012:role/test",
  });
  return { stateMachineArn, ...(await call("StartExecution", { stateMachineArn, input: JSON.stringify(input) })) };
}

export const open = (name, query = {}) => page.goto(`${url}/#/${name}?${new URLSearchParams(query)}`);
export const press = (name) => page.getByRole("button", { name, exact: true }).click();
export const follow = (name) => page.getByRole("link", { name }).first().click();
export const type = (label, text) => page.getByLabel(label, { exact: true }).last().fill(text);
export const see = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

/** With SCREENSHOTS set to a folder, keeps a picture of the page in light and in dark. */
export async function photograph(name) {
  for (const colorScheme of process.env.SCREENSHOTS ? ["dark", "light"] : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${colorScheme}.png` });
  }
}
