//! `count`, `for_each`, and modules of every kind.

use stepwell_template::{Code, EventInput, Policy, ResourceKind, Target, Trigger};

use crate::support::{load, machine_giving};

const DONE: &str = r#"jsonencode({ StartAt = "Done", States = { Done = { Type = "Succeed" } } })"#;

#[test]
fn local_modules_are_called_with_their_inputs_and_give_their_outputs() {
    let main = r#"
module "team" {
  for_each = { red = 2, blue = 0 }
  source   = "./modules/team"
  name     = each.key
  queues   = each.value
}"#;
    let team = r#"
variable "name" {}
variable "queues" { type = number }
resource "aws_sqs_queue" "jobs" {
  count = var.queues
  name  = "${var.name}-${count.index}"
}
output "names" { value = aws_sqs_queue.jobs[*].name }
output "note" { value = file("${path.module}/note.txt") }"#;
    let project = load(&[
        ("main.tf", main),
        (
            "machine.tf",
            &machine_giving("[{ for name, team in module.team : name => team.names }, module.team[\"red\"].note]"),
        ),
        ("modules/team/main.tf", team),
        ("modules/team/note.txt", "hello"),
        ("modules/spare/main.tf", "resource \"aws_sfn_state_machine\" \"unused\" {}"),
    ]);
    assert_eq!(project.given(), r#"[{"blue":[],"red":["red-0","red-1"]},"hello"]"#);
    let ids: Vec<_> = project.resources.iter().map(|resource| &*resource.id).collect();
    assert_eq!(ids, [r#"module.team["red"].aws_sqs_queue.jobs[0]"#, r#"module.team["red"].aws_sqs_queue.jobs[1]"#]);
    assert_eq!((project.machines.len(), project.faults()), (1, vec![]));
}

#[test]
fn two_modules_may_use_each_other_s_outputs() {
    let main = "module \"a\" {\n source = \"./m\"\n other = module.b.own\n}\nmodule \"b\" {\n source = \"./m\"\n other = module.a.own\n}";
    let module = "variable \"other\" {}\nresource \"aws_sns_topic\" \"t\" {}\n\
                  output \"own\" { value = aws_sns_topic.t.name }\noutput \"other\" { value = var.other }";
    let machine = machine_giving("[module.a.other, module.b.other]");
    assert_eq!(load(&[("main.tf", main), ("machine.tf", &machine), ("m/main.tf", module)]).given(), r#"["b-t","a-t"]"#);
}

#[test]
fn a_module_that_is_missing_an_input_or_its_folder_is_refused() {
    let module = format!("variable \"needed\" {{}}\n{}", machine_giving("var.needed"));
    let project = load(&[("main.tf", "module \"m\" { source = \"./m\" }"), ("m/main.tf", &module)]);
    let expected =
        "ERROR main.tf:1 module.m.aws_sfn_state_machine.main cannot be read: the module needs a value for `needed`";
    assert_eq!(project.faults(), [expected]);
    let project = load(&[("main.tf", "module \"m\" { source = \"./m\" }"), ("machine.tf", &machine_giving("1"))]);
    assert!(project.faults()[0].starts_with("ERROR main.tf:1 module.m cannot be read: cannot read m: "));
}

#[test]
fn a_remote_module_is_read_if_it_was_downloaded_and_named_if_not() {
    let main = "module \"shared\" { source = \"example/shared/aws\" }";
    let machine = machine_giving("module.shared.answer");
    let mut files = vec![("main.tf", main), ("machine.tf", &machine)];
    assert_eq!(
        load(&files).faults()[0],
        "WARNING main.tf:1 module.shared cannot be read: the module example/shared/aws is not on this machine"
    );
    files.push((
        ".terraform/modules/modules.json",
        r#"{"Modules": [{"Key": "shared", "Dir": ".terraform/modules/s"}]}"#,
    ));
    files.push((".terraform/modules/s/main.tf", "output \"answer\" { value = 42 }"));
    let project = load(&files);
    assert_eq!((project.given(), project.faults()), ("42".to_owned(), vec![]));
}

#[test]
fn the_registry_s_modules_are_read_by_their_inputs() {
    let main = format!(
        r#"
module "flow" {{
  source                   = "terraform-aws-modules/step-functions/aws"
  name                     = "orders"
  type                     = "express"
  definition               = {DONE}
  logging_configuration    = {{ level = "ALL" }}
  attach_policy_statements = true
  policy_statements        = {{ send = {{ actions = ["sqs:SendMessage"], resources = [module.jobs.queue_arn] }} }}
}}
module "worker" {{
  source                = "git::https://github.com/terraform-aws-modules/terraform-aws-lambda.git?ref=v8.0.0"
  function_name         = "work"
  runtime               = "python3.13"
  handler               = "app.handler"
  source_path           = [{{ path = "src" }}, {{ pip_requirements = "requirements.txt" }}, "shared"]
  environment_variables = {{ FLOW = module.flow.state_machine_arn, TABLE = module.table.dynamodb_table_id }}
  event_source_mapping  = {{ jobs = {{ event_source_arn = module.jobs.queue_arn, batch_size = 1 }} }}
}}
module "jobs" {{
  source     = "terraform-aws-modules/sqs/aws"
  name       = "jobs"
  fifo_queue = true
  create_dlq = true
}}
module "news" {{
  source        = "terraform-aws-modules/sns/aws"
  name          = "news"
  subscriptions = {{ work = {{ protocol = "lambda", endpoint = module.worker.lambda_function_arn }} }}
}}
module "table" {{
  source     = "terraform-aws-modules/dynamodb-table/aws"
  name       = "items"
  hash_key   = "id"
  attributes = [{{ name = "id", type = "S" }}]
}}
module "files" {{
  source     = "terraform-aws-modules/s3-bucket/aws"
  versioning = {{ enabled = true }}
}}"#
    );
    let project = load(&[("main.tf", &main), ("src/app.py", ""), ("shared/util.py", "")]);
    assert_eq!(project.faults(), [""; 0]);
    let (machine, function) = (&project.machines[0], &project.functions[0]);
    assert_eq!((&*machine.id, &*machine.name, machine.express), ("module.flow", "orders", true));
    assert!(machine.logging.as_ref().unwrap().to_json().contains("log-group:/aws/vendedlogs/states/orders:*"));
    let Policy::Statements(statements) = &machine.role.policies[0] else { panic!("{:?}", machine.role) };
    assert_eq!(
        statements[0].to_json(),
        r#"{"Action":"sqs:SendMessage","Effect":"Allow","Resource":"arn:aws:sqs:us-east-1:123456789012:jobs.fifo"}"#
    );
    assert_eq!((&*function.id, &function.code), ("module.worker", &Code::Folder(project.folder.path().join("src"))));
    assert_eq!(function.layers[0].code, Code::Folder(project.folder.path().join("shared")));
    assert_eq!(function.environment.values().collect::<Vec<_>>(), [&machine.arn, "items"]);
    let names: Vec<_> = project.resources.iter().map(|resource| &*resource.name).collect();
    assert_eq!(names, ["items", "jobs-dlq.fifo", "jobs.fifo", "news", "files"]);
    assert_eq!(project.resources[4].kind, ResourceKind::Bucket { versioned: true });
    let targets: Vec<_> = project.routes.iter().map(|route| route.target.clone()).collect();
    assert_eq!(targets, [Target::Function(function.arn.clone()), Target::Function(function.arn.clone())]);
}

#[test]
fn a_fault_in_an_input_of_the_registry_s_module_points_to_the_user_s_file() {
    let main = "\nmodule \"flow\" {\n source = \"terraform-aws-modules/step-functions/aws\"\n type = []\n}";
    let faults = load(&[("main.tf", main)]).faults();
    assert!(faults[0].starts_with("ERROR main.tf:2 module.flow cannot be read: expected a string"), "{faults:?}");
}

#[test]
fn the_registry_s_eventbridge_module_makes_routes() {
    let main = r#"
module "events" {
  source   = "terraform-aws-modules/eventbridge/aws"
  bus_name = "shop"
  rules    = { new_order = { event_pattern = jsonencode({ source = ["shop"] }) } }
  targets  = { new_order = [{ name = "start", arn = aws_sfn_state_machine.main.arn, input_path = "$.detail" }] }
}"#;
    let project = load(&[("main.tf", main), ("machine.tf", &machine_giving("1"))]);
    assert_eq!((project.faults(), &project.resources[0].kind), (vec![], &ResourceKind::Bus));
    let Trigger::Rule(rule) = &project.routes[0].trigger else { panic!("{:?}", project.routes) };
    assert_eq!(
        (&*rule.bus, &*rule.name, &rule.input),
        ("shop", "new-order-rule", &EventInput::Path("$.detail".into()))
    );
}

#[test]
fn a_broken_root_with_a_machine_is_an_error_whatever_lies_beside_it() {
    let broken = format!("{} this does not parse", machine_giving("1"));
    assert!(!load(&[("broken/main.tf", &broken), ("sound/main.tf", &machine_giving("2"))]).is_valid());

    let refusal = load(&[("main.tf", &broken)]).machine(None).unwrap_err().to_string();
    assert!(refusal.ends_with("until its errors are fixed"), "{refusal}");
}

#[test]
fn several_roots_are_told_apart_and_one_without_machines_does_no_harm() {
    let flow = format!(
        "variable \"name\" {{}}\nresource \"aws_sfn_state_machine\" \"it\" {{\n name = var.name\n definition = {DONE}\n}}"
    );
    let call = |name| format!("module \"flow\" {{\n source = \"../../flow\"\n name = \"{name}\"\n}}");
    let project = load(&[
        ("envs/live/main.tf", &call("orders-live")),
        ("envs/test/main.tf", &call("orders-test")),
        ("flow/main.tf", &flow),
        ("network/main.tf", "this does not parse"),
    ]);
    assert!(project.is_valid(), "{:?}", project.faults());
    let ids: Vec<_> = project.machines.iter().map(|machine| &*machine.id).collect();
    assert_eq!(
        ids,
        ["envs/live/module.flow.aws_sfn_state_machine.it", "envs/test/module.flow.aws_sfn_state_machine.it"]
    );
}
