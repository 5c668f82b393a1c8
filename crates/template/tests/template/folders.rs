//! Folders as projects: which files are read, and how their stacks refer to one another.

use std::fs;
use std::time::{Duration, SystemTime};

use stepwell_template::{CdkApp, Code, LoadOptions, Project, Synthesis};

use crate::{DONE, Folder, field_of_a, marked, returning};

fn machine(id: &str, properties: &str) -> String {
    format!(
        "Resources:\n  {id}: {{Type: AWS::Serverless::StateMachine, Properties: {{Definition: {DONE}, {properties}}}}}\n"
    )
}

fn ids(project: &Project) -> Vec<&str> {
    project.machines.iter().map(|machine| machine.id.as_str()).collect()
}

#[test]
fn what_tools_wrote_and_templates_without_machines_do_no_harm() {
    let copy = machine("Copy", "");
    let folder = Folder::with(&[
        ("infra/app.yml", &machine("Orders", "")),
        ("infra/network.yaml", "Resources: {Vpc: {Type: AWS::EC2::VPC, Properties: {Cidr: !Ref Absent}}}"),
        ("node_modules/kit/template.yaml", &copy),
        (".aws-sam/build/template.yaml", &copy),
        ("env/pyvenv.cfg", ""),
        ("env/lib/template.yaml", &copy),
        ("flow.asl.json", DONE),
        ("events/broken.json", "{"),
        (
            "packaged.yaml",
            "Resources: {Orders: {Type: AWS::Serverless::StateMachine, Properties: {DefinitionUri: 's3://b/k'}}}",
        ),
    ]);
    let project = folder.load();
    assert_eq!(ids(&project), ["Orders"]);
    assert_eq!(marked(&project), [""; 0]);
}

#[test]
fn a_template_that_does_not_parse_is_a_fault_in_its_own_file() {
    let broken = "Resources:\n  M:\n    Type: AWS::Serverless::StateMachine\n    Properties: [\n";
    let project = Folder::with(&[("a/template.yaml", &machine("Orders", "")), ("b/template.yaml", broken)]).load();
    let (source, fault) = project.all_diagnostics().next().unwrap();
    assert!(fault.is_error() && source.path.ends_with("b/template.yaml"));
}

#[test]
fn a_fault_that_hides_a_template_s_machines_stays_an_error() {
    let broken = "Resources: {'Fn::ForEach::Flows': [Name, {M: {Type: AWS::Serverless::StateMachine}}]}";
    let project = Folder::with(&[("a/template.yaml", &machine("Orders", "")), ("b/template.yaml", broken)]).load();
    assert_eq!((ids(&project), project.is_valid()), (vec!["Orders"], false));
}

#[test]
fn exports_and_parameters_pass_between_templates_in_any_order() {
    let middle = "Outputs: {O: {Value: !Sub ['${t}/x', {t: !ImportValue table}], Export: {Name: shared}}}
Resources: {P: {Type: AWS::SSM::Parameter, Properties: {Name: /app/mode, Value: fast}}}";
    let last = "Outputs: {O: {Value: !Ref T, Export: {Name: table}}}
Resources: {T: {Type: AWS::Serverless::SimpleTable, Properties: {TableName: orders}}}";
    let first = returning("!Join [' ', [!ImportValue shared, '{{resolve:ssm:/app/mode}}']]", "");
    let project = Folder::with(&[("a.yaml", &first), ("b.yaml", middle), ("c.yaml", last)]).load();
    assert_eq!(field_of_a(&project, "Result"), r#""orders/x fast""#);
    assert_eq!(marked(&project), [""; 0]);
}

#[test]
fn an_unknown_value_stays_named_when_it_is_imported() {
    let other = "Parameters: {Stage: {Type: String}}
Outputs: {O: {Value: !Sub 'to-${Stage}', Export: {Name: shared}}}
Resources: {Q: {Type: AWS::SQS::Queue}}";
    let folder = Folder::with(&[("a.yaml", &returning("!ImportValue shared", "")), ("b.yaml", other)]);
    let project = folder.load();
    assert_eq!(marked(&project), ["!ImportValue shared"]);
    assert!(project.diagnostics[0].diagnostic.hint.as_ref().unwrap().contains("--set Stage="));
    assert_eq!(field_of_a(&folder.load_with(&[("Stage", "prod")]).unwrap(), "Result"), r#""to-prod""#);
}

#[test]
fn only_ids_that_two_templates_share_get_their_path() {
    let two = machine("Flow", "") + "  Own: {Type: AWS::StepFunctions::Activity}";
    let project = Folder::with(&[("eu/template.yaml", &machine("Flow", "")), ("us.yaml", &two)]).load();
    assert_eq!(ids(&project), ["us/Flow", "eu/Flow"]);
    assert_eq!(project.machine(Some("eu")).unwrap().name, "eu-Flow");
    assert!(project.machine(Some("Flow")).is_err());
    assert_eq!(project.activities[0].id, "Own");
}

#[test]
fn of_two_templates_that_cannot_both_be_deployed_the_second_is_named() {
    let project =
        Folder::with(&[("a.yaml", &machine("A", "Name: same")), ("b.yaml", &machine("B", "Name: same"))]).load();
    assert_eq!(ids(&project), ["A"]);
    assert!(project.diagnostics[0].diagnostic.message.contains("b.yaml is left out"));
}

const CHILD: &str = "Parameters: {Size: {Type: String}, Zones: {Type: CommaDelimitedList}}
Outputs: {Label: {Value: !Join ['-', [!Ref Size, !Select [1, !Ref Zones], !Ref Table]]}}
Resources:
  Table: {Type: AWS::Serverless::SimpleTable}
  Inner: {Type: AWS::Serverless::StateMachine, Properties: {DefinitionUri: inner.json}}";

#[test]
fn nested_stacks_take_parameters_and_give_outputs() {
    let stacks = "  Late:
    Type: AWS::Serverless::Application
    Properties: {Location: jobs/child.yaml, Parameters: {Size: !GetAtt Early.Outputs.Label, Zones: 'c,d'}}
  Early:
    Type: AWS::CloudFormation::Stack
    Properties: {TemplateURL: ./jobs/child.yaml, Parameters: {Size: big, Zones: [a, b]}}";
    let parent = returning("!Sub '${Late.Outputs.Label}'", stacks);
    let folder = Folder::with(&[("template.yaml", &parent), ("jobs/child.yaml", CHILD), ("jobs/inner.json", DONE)]);
    let by_file = Project::load(folder.path("template.yaml"), &LoadOptions::default()).unwrap();
    for project in [folder.load(), by_file] {
        assert_eq!(ids(&project), ["M", "Late/Inner", "Early/Inner"]);
        assert_eq!(field_of_a(&project, "Result"), r#""big-b-Early-Table-d-Late-Table""#);
        assert_eq!(marked(&project), [""; 0]);
        assert!(project.files.iter().any(|file| file.ends_with("jobs/inner.json")));
    }
}

#[test]
fn a_nested_stack_that_cannot_be_read_is_named() {
    for (location, is_valid, words) in [
        ("https://example.com/child.yaml", true, "not a local file"),
        ("absent.yaml", false, "cannot read"),
        ("template.yaml", false, "nested in itself"),
    ] {
        let stack = format!("  S: {{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: '{location}'}}}}");
        let project = Folder::with(&[("template.yaml", &(machine("M", "") + &stack))]).load();
        assert_eq!((project.is_valid(), marked(&project)), (is_valid, vec!["S"]), "{location}");
        assert!(project.diagnostics[0].diagnostic.message.contains(words), "{location}");
    }
}

#[test]
fn stacks_that_multiply_are_stopped() {
    let level = |next: usize| {
        let stack = format!("{{Type: AWS::CloudFormation::Stack, Properties: {{TemplateURL: {next}.yaml}}}}");
        format!("Resources: {{A: {stack}, B: {stack}, C: {stack}}}")
    };
    let folder = Folder::with(&[("15.yaml", &machine("M", ""))]);
    (0..15).for_each(|number| folder.write(&format!("{number}.yaml"), &level(number + 1)));
    assert!(folder.load().all_diagnostics().any(|(_, fault)| fault.message.contains("more than 1000 nested")));
}

#[test]
fn loops_make_resources_and_properties() {
    let loops = "  Fn::ForEach::Regions:
    - Region
    - !Ref Regions
    - Fn::ForEach::Kinds:
        - Kind
        - [in, out]
        - Queue&{Region}${Kind}:
            Type: AWS::SQS::Queue
            Properties: {QueueName: !Join ['.', [!Sub '${Region}', {Ref: Kind}]]}
Parameters: {Regions: {Type: CommaDelimitedList, Default: 'eu-1,us-2'}}";
    let result = "{Fn::ForEach::Names: [K, [in], {'${K}': {Fn::GetAtt: [{Fn::Sub: 'Queueus2${K}'}, QueueName]}}]}";
    let project = Folder::with(&[("template.yaml", &returning(result, loops))]).load();
    let queues: Vec<_> = project.resources.iter().map(|queue| format!("{} {}", queue.id, queue.name)).collect();
    assert_eq!(queues, ["Queueeu1in eu-1.in", "Queueeu1out eu-1.out", "Queueus2in us-2.in", "Queueus2out us-2.out"]);
    assert_eq!(field_of_a(&project, "Result"), r#"{"in":"us-2.in"}"#);
    assert_eq!(marked(&project), [""; 0]);
}

#[test]
fn loops_that_are_unknown_or_endless_are_named() {
    let unknown = "  Fn::ForEach::All: [X, !Ref Names, {'Q${X}': {Type: AWS::SQS::Queue}}]\nParameters: {Names: {Type: CommaDelimitedList}}";
    let project = Folder::with(&[("template.yaml", &(machine("M", "") + unknown))]).load();
    assert_eq!(marked(&project), ["!Ref Names", "Fn::ForEach::All"]);

    let mut endless = "{Q: {Type: AWS::SQS::Queue}}".to_owned();
    for level in 0..30 {
        endless =
            format!("{{Fn::ForEach::L{level}: [X, [{}], {endless}]}}", ["x".repeat(5000), "y".repeat(5000)].join(", "));
    }
    let project = Folder::with(&[("template.yaml", &format!("Resources: {endless}"))]).load();
    assert!(project.all_diagnostics().any(|(_, fault)| fault.message.contains("expands")));
}

#[test]
fn definitions_are_the_project_where_nothing_deploys_them() {
    let project = Folder::with(&[("flows/a.asl.json", DONE), ("flows/b.yaml", DONE), ("input.json", "{}")]).load();
    assert_eq!(ids(&project), ["a", "b"]);
}

#[test]
fn what_is_not_read_is_told_what_it_is() {
    for (file, text, words) in [
        ("serverless.yml", "stepFunctions: {stateMachines: {}}", "run `serverless package`"),
        ("Pulumi.yaml", "name: shop", "a Pulumi project"),
        ("cdk.json", r#"{"app": "touch ran"}"#, "run `cdk synth`"),
    ] {
        let folder = Folder::with(&[(file, text), ("flow.asl.json", DONE)]);
        for path in [folder.path(""), folder.path(file)] {
            let error = Project::load(&path, &LoadOptions::default()).unwrap_err().to_string();
            assert!(error.contains(words), "{error}");
        }
        assert!(!folder.path("ran").exists());
    }
    let folder = Folder::with(&[("stack.ts", "new App()"), ("flow.ts", DONE)]);
    let load = |file| Project::load(folder.path(file), &LoadOptions::default());
    assert!(load("stack.ts").unwrap_err().to_string().contains("is source code"));
    assert!(load("flow.ts").unwrap().is_valid());
    assert!(load("").unwrap_err().to_string().contains("holds no state machine"));
}

fn write_later(folder: &Folder, file: &str) {
    folder.write(file, "");
    let file = fs::File::options().write(true).open(folder.path(file)).expect("the file");
    file.set_modified(SystemTime::now() + Duration::from_mins(1)).expect("a new time");
}

#[test]
fn what_sam_built_is_used_until_the_sources_change() {
    let function = "  Work: {Type: AWS::Serverless::Function, Properties: {CodeUri: work, Runtime: python3.13}}";
    let folder = Folder::with(&[
        ("template.yaml", &(machine("M", "") + function)),
        ("work/app.py", ""),
        (".aws-sam/build/Work/app.py", ""),
        (".aws-sam/build/template.yaml", ""),
    ]);
    assert_eq!(folder.load().functions[0].code, Code::Folder(folder.path(".aws-sam/build/Work")));
    write_later(&folder, "work/app.py");
    assert_eq!(folder.load().functions[0].code, Code::Folder(folder.path("work")));
}

/// An app with a stage, in the form that the CDK writes.
fn cdk_app() -> Folder {
    let template = r#"{"Resources": {
      "BillingCharge1A2B": {"Type": "AWS::Lambda::Function", "Properties": {"Code": {"S3Key": "c0de.zip"}}},
      "Orders3C4D": {
        "Type": "AWS::StepFunctions::StateMachine",
        "Metadata": {"aws:cdk:path": "Dev/Shop/Orders/Resource"},
        "Properties": {"DefinitionS3Location": {"Key": "f10w.json"}}}}}"#;
    let assets = r#"{"files": {
      "c0de": {"source": {"path": "../asset.c0de"}, "destinations": {"here": {"objectKey": "c0de.zip"}}},
      "f10w": {"source": {"path": "../asset.f10w.json"}, "destinations": {"here": {"objectKey": "f10w.json"}}}}}"#;
    let stage = r#"{"artifacts": {"DevShop": {
      "type": "aws:cloudformation:stack", "displayName": "Dev/Shop (Dev-Shop)",
      "properties": {"templateFile": "DevShop.template.json", "stackName": "Dev-Shop"},
      "metadata": {"/Dev/Shop/Billing/Charge/Resource": [{"type": "aws:cdk:logicalId", "data": "BillingCharge1A2B"}]}}}}"#;
    let manifest =
        r#"{"artifacts": {"Dev": {"type": "cdk:cloud-assembly", "properties": {"directoryName": "assembly-Dev"}}}}"#;
    Folder::with(&[
        ("cdk.json", r#"{"app": "app.js", "context": {"stage": "dev"}}"#),
        ("cdk.context.json", r#"{"stage": "old", "vpc": "v"}"#),
        ("printed.json", template),
        ("cdk.out/asset.c0de/index.js", ""),
        ("cdk.out/asset.f10w.json", DONE),
        ("cdk.out/assembly-Dev/DevShop.template.json", template),
        ("cdk.out/assembly-Dev/DevShop.assets.json", assets),
        ("cdk.out/assembly-Dev/manifest.json", stage),
        ("cdk.out/manifest.json", manifest),
    ])
}

#[test]
fn a_cdk_app_goes_by_its_construct_ids() {
    let folder = cdk_app();
    for path in ["", "cdk.json", "cdk.out"] {
        let project = Project::load(folder.path(path), &LoadOptions::default()).unwrap();
        assert_eq!((ids(&project), marked(&project)), (vec!["Orders"], vec![]), "{path}");
        assert!(project.machines[0].program.is_some());
        let charge = project.function("Billing/Charge").unwrap();
        assert_eq!(charge.name, "Billing-Charge");
        assert!(matches!(&charge.code, Code::Folder(code) if code.join("index.js").is_file()));
    }
}

#[test]
fn a_cdk_app_is_stale_once_a_source_is_newer_than_its_output() {
    let folder = cdk_app();
    let app = CdkApp::find(&folder.path("")).remove(0);
    assert_eq!(app.command, "node app.js");
    assert_eq!([app.context.get("stage"), app.context.get("vpc")], [Some(&"dev".into()), Some(&"v".into())]);
    write_later(&folder, "README.md");
    write_later(&folder, "node_modules/kit/index.js");
    assert_eq!(app.synthesis(), Synthesis::Current);
    write_later(&folder, "lib/stack.js");
    assert_eq!(app.synthesis(), Synthesis::Stale);
    assert!(folder.load().diagnostics[0].diagnostic.message.contains("have changed"));
}

#[test]
fn a_cdk_json_that_does_not_parse_is_a_fault_and_the_output_is_read_without_one() {
    let folder = cdk_app();
    folder.write("cdk.json", r#"{"app": "app.js",}"#);
    assert!(
        folder.load().all_diagnostics().any(|(source, fault)| fault.is_error() && source.path.ends_with("cdk.json"))
    );
    fs::remove_file(folder.path("cdk.json")).unwrap();
    assert_eq!(ids(&folder.load()), ["Orders"]);
}

#[test]
fn a_cdk_json_without_an_app_says_so() {
    let folder = Folder::with(&[("cdk.json", "{}")]);
    for path in ["", "cdk.json"] {
        let error = Project::load(folder.path(path), &LoadOptions::default()).unwrap_err().to_string();
        assert!(error.contains("has no `app`"), "{error}");
    }
}
