// The Node.js peers, as compare.py runs them: `library FOLDER` or `worker ACTIVITY_ARN`.
const fs = require("node:fs");

async function library(folder) {
  const { StateMachine } = require("aws-local-stepfunctions");
  const read = (name) => JSON.parse(fs.readFileSync(`${folder}/${name}.json`, "utf8"));
  const medians = {};
  for (const name of ["chain", "loop", "map", "payload"]) {
    const machine = new StateMachine(read(`${name}.asl`), { validationOptions: { noValidate: true } });
    const input = read(`${name}.input`);
    const times = [];
    for (const end = Date.now() + 3000; times.length < 3 || Date.now() < end; ) {
      const start = performance.now();
      await machine.run(input).result;
      times.push(performance.now() - start);
    }
    medians[name] = times.sort((a, b) => a - b)[times.length >> 1];
  }
  console.log(JSON.stringify(medians));
}

function worker(activityArn) {
  const Worker = require("step-function-worker");
  const agent = new (require("node:http").Agent)({ keepAlive: true });
  return new Worker({
    activityArn,
    fn: (input, done) => done(null, `Hello, ${input.who}!`),
    poolConcurrency: 8,
    taskConcurrency: 8,
    awsConfig: { endpoint: process.env.AWS_ENDPOINT_URL, region: "us-east-1", httpOptions: { agent } },
  });
}

const [part, argument] = process.argv.slice(2);
(part === "library" ? library : worker)(argument);
