// What the server answers, as `src/console` writes it.

export type Child = Node | string | number | false | null | undefined | Child[];
export type Page = (query: URLSearchParams, signal: AbortSignal) => Promise<Child>;

export interface Failure {
  error?: string | null;
  cause?: string | null;
}
export interface Paged<Row> {
  rows: Row[];
  next: string | null;
}
export interface Execution {
  arn: string;
  name: string;
  machine: string;
  status: string;
  started: number;
  stopped: number | null;
}
export interface Machine {
  arn: string;
  express: boolean;
  states: number;
  latest: Execution | null;
}
export interface Task {
  execution: string;
  state: string;
  input: string;
  token: string;
  queued: boolean;
}
export interface OpenTasks {
  total: number;
  tasks: Task[];
}

export interface Visit {
  state: string;
  status: string;
  from: number;
  until: number;
  parent: number | null;
  iteration: string;
  tries: number;
}

export interface Overview extends Failure {
  execution: Execution;
  express: boolean;
  redrivable: boolean;
  sleeping: boolean;
  mapRun: string | null;
  input: string | null;
  output: string | null;
  open: OpenTasks;
  graph: string;
  visits: Visit[];
  events: [type: string, time: number, visit: number | null][];
}

export interface Stages extends Failure {
  data: { name: string; rule: string | null; data: string }[];
  next: string | null;
  variables: string;
}

export interface VisitDetails {
  type: string;
  definition: string;
  stages: Stages;
  errors: (string | null)[];
  variables: string;
  result: string | null;
  mapRun: string | null;
  children: string[];
}

export interface Diagnostic {
  isError: boolean;
  code: string;
  message: string;
  hint: string | null;
  line: number;
  column: number;
}

export interface Run {
  domain: string;
  workflowId: string;
  runId: string;
  name: string;
  version: string;
  status: string;
  started: number;
  closed: number | null;
}

export interface RunEvent {
  id: number;
  timestamp: number;
  kind: string;
  subject: string | null;
  origin: number | null;
  attributes: object;
}

export interface Answers {
  machines: Machine[];
  machine: { express: boolean; testCases: string[]; definition: string; graph: string };
  activities: { activities: { arn: string; waiting: number; pollers: number }[]; open: OpenTasks };
  executions: Paged<Execution>;
  execution: Overview | null;
  event: string;
  "skip-waits": boolean;
  visit: VisitDetails;
  "test-state": Stages;
  play: { diagnostics: Diagnostic[]; graph: string | null; result: (Failure & { output?: string }) | null };
  workflows: Paged<Run>;
  workflow: { run: Run; events: RunEvent[]; waiting: string[] };
}
