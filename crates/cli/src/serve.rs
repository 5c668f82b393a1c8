//! `stepwell serve`: the local service.

use std::ffi::OsString;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use stepwell_analysis::endings::failure_of;
use stepwell_analysis::text::printable;
use stepwell_runtime::child::AwsEnvironment;
use stepwell_runtime::{FrontDoor, Runtime, SpillingStore, SqliteStore};
use stepwell_service::{Clock, Progress, Service, Settings, Store, Summary};
use stepwell_template::LoadOptions;
use tokio::net::TcpListener;

use crate::host::{self, HostArgs};
use crate::mock_file::MockFile;
use crate::outcome::{Error, Status};
use crate::overwrite::{self, Input};
use crate::reload::{self, Template};
use crate::source::{ApiArgs, assignment};
use crate::{functions, output};

/// Step Functions Local reads this file from the working folder when no other is named.
const DEFAULT_MOCK_FILE: &str = "MockConfigFile.json";

/// How long the answers to open polls get to leave before the process ends.
const FAREWELL: Duration = Duration::from_millis(50);

/// Serve Step Functions, SWF and the console on one port
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  stepwell serve
  stepwell serve --in-memory --clock virtual --mock-config MockConfigFile.json
  aws stepfunctions list-state-machines --endpoint-url http://127.0.0.1:8083")]
pub(crate) struct Args {
    /// The port to listen on; 0 picks a free one
    #[arg(long, default_value_t = 8083)]
    port: u16,

    /// The address to listen on. Anyone who can reach it can use the service
    #[arg(long, default_value = "127.0.0.1")]
    host: String,

    /// The folder that holds machines and executions
    #[arg(long, value_name = "DIR", default_value = ".stepwell", conflicts_with = "in_memory")]
    data: PathBuf,

    /// Keep nothing when the server stops
    #[arg(long)]
    in_memory: bool,

    /// Under the virtual clock, waits and retries take no real time
    #[arg(long, value_enum, default_value_t = ClockName::Real)]
    clock: ClockName,

    /// Create this template's machines, activities and functions, and reload them when a file changes
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,

    /// Fill a ${NAME} placeholder or a parameter of the template
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment, requires = "template")]
    substitutions: Vec<(String, String)>,

    #[command(flatten)]
    apis: ApiArgs,

    /// Answer an empty long poll after this long, instead of just under a minute
    #[arg(long, value_name = "N", value_parser = seconds)]
    poll_seconds: Option<Duration>,

    /// Hand tasks to polls whose clients have hung up, as AWS does, to test that a worker loses none
    #[arg(long)]
    deliver_to_dropped_polls: bool,

    /// The account in ARNs
    #[arg(long, value_name = "ID", env = "AWS_ACCOUNT_ID", default_value = "123456789012", value_parser = account)]
    aws_account: String,

    /// The region of requests that are not signed for one
    #[arg(long, value_name = "REGION", env = "AWS_DEFAULT_REGION", default_value = "us-east-1")]
    aws_region: String,

    /// Multiply the length of every Wait state
    #[arg(long, value_name = "FACTOR", env = "WAIT_TIME_SCALE", default_value = "1", value_parser = seconds)]
    wait_time_scale: Duration,

    #[command(flatten)]
    tasks: HostArgs,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum ClockName {
    Real,
    Virtual,
}

pub(crate) fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("write a number that is not negative")
}

fn account(text: &str) -> Result<String, &'static str> {
    let is_account = text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit());
    is_account.then(|| text.to_owned()).ok_or("write twelve digits")
}

/// Step Functions Local's one-dash options, such as `-lambdaEndpoint`, in their two-dash form.
pub(crate) fn modernise(argument: OsString) -> OsString {
    let modern = match argument.to_str().and_then(|text| text.strip_prefix('-')) {
        Some("account") => "--aws-account".to_owned(),
        Some("region") => "--aws-region".to_owned(),
        Some("waitTimeScale") => "--wait-time-scale".to_owned(),
        Some("stepFunctionsEndpoint") => "--step-functions-endpoint".to_owned(),
        Some(name) => {
            match name.strip_suffix("Endpoint").filter(|service| service.bytes().all(|b| b.is_ascii_alphabetic())) {
                Some(service) => format!("--{}-endpoint", service.to_lowercase()),
                None => return argument,
            }
        }
        None => return argument,
    };
    modern.into()
}

pub(crate) fn run(args: &Args) -> Result<Status, Error> {
    output::never_block();
    host::block_on(serve(args))
}

async fn serve(args: &Args) -> Result<Status, Error> {
    let default_mocks = Some(Path::new(DEFAULT_MOCK_FILE)).filter(|path| path.is_file());
    let mock_file = args.tasks.mock_config.as_deref().or(default_mocks).map(MockFile::read).transpose()?;
    let defaults = Settings::default();
    let settings = Settings {
        account: args.aws_account.clone(),
        region: args.aws_region.clone(),
        clock: if matches!(args.clock, ClockName::Virtual) { Clock::Virtual } else { Clock::Real },
        seed: args.tasks.seed(),
        mocks: mock_file.as_ref().map(|file| file.mocks.clone()).unwrap_or_default(),
        poll_time: args.poll_seconds.map_or(defaults.poll_time, |asked| asked.min(defaults.poll_time)),
        deliver_to_dropped_polls: args.deliver_to_dropped_polls,
        wait_scale: args.wait_time_scale.as_secs_f64(),
        allow_newer_apis: args.apis.allow_newer_apis,
        observe: args.tasks.stub,
        ..defaults
    };
    let store: Box<dyn Store> =
        if args.in_memory { Box::new(SpillingStore::default()) } else { Box::new(SqliteStore::open(&args.data)?) };
    let listener = TcpListener::bind((args.host.as_str(), args.port)).await.map_err(|error| {
        Error::new(format!("cannot listen on {}:{}: {error}", args.host, args.port))
            .hint("choose another port with --port")
    })?;
    let address = listener.local_addr()?;
    let options = LoadOptions {
        substitutions: args.substitutions.iter().cloned().collect(),
        express: false,
        allow_newer_apis: settings.allow_newer_apis,
        account: settings.account.clone(),
        region: settings.region.clone(),
    };
    let functions = functions::host(AwsEnvironment {
        endpoint: format!("http://{}", reachable(address)),
        region: settings.region.clone(),
        allow_remote: args.tasks.allow_remote,
    });
    functions.bind(args.tasks.functions.bindings(None, &options));
    let mut template = args.template.as_deref().map(|path| Template::new(path, options, &args.tasks, &functions));
    let loaded = match &mut template {
        Some(template) => Some(template.load().await?),
        None => None,
    };
    let (project, contracts) = loaded.unzip();
    let contracts = contracts.unwrap_or_default();
    if let (Some(file), Some(project)) = (&mock_file, &project) {
        file.warn_for_project(project, &contracts);
    }
    let mut inputs = args.tasks.inputs(project.as_ref());
    inputs.extend(default_mocks.map(|path| Input::File(path.to_owned())));
    if !args.in_memory {
        inputs.extend(SqliteStore::FILES.map(|name| Input::File(args.data.join(name))));
    }
    overwrite::check(&inputs, &[args.tasks.log_file()])?;
    let backend = args.tasks.backend(&settings, Some(address.port()))?;
    // Executions that were stored make their calls again as soon as the runtime starts.
    if let Some(project) = &project {
        backend.set_project(project);
    }
    let mut hooks = args.tasks.hooks(&backend, true)?;
    hooks.performers.insert(0, functions.clone());
    hooks.observer = args.tasks.stub.then(stub_observer);
    hooks.on_failure = Some(log_failure);
    let runtime = Runtime::start(settings, store, hooks)?;
    let door = FrontDoor::new(runtime.clone(), backend, Arc::clone(&functions), host::warn);
    project.map(|project| reload::deploy(&door, &project, &contracts)).transpose()?;
    let stop = stop_signal()?;
    let kept = if args.in_memory { "in memory".to_owned() } else { format!("stored in {}", args.data.display()) };
    output::note(format_args!("stepwell is listening on http://{address} ({kept})"));
    if !address.ip().is_loopback() {
        output::warning("there is no authentication: anyone who can reach this address can use the service");
    }
    // It outlives the choice below, so that its connections can still carry the last answers.
    let mut serving = pin!(stepwell_server::serve(listener, door.clone()));
    let outcome = tokio::select! {
        never = &mut serving => match never {},
        Some(never) = async { Some(template?.follow(&door).await) } => match never {},
        error = runtime.failed() => Err(error.into()),
        () = stop => Ok(Status::Success),
    };
    host::report_stubs(&runtime);
    runtime.with(|service, _| Service::release_polls(service));
    tokio::time::sleep(FAREWELL).await;
    outcome
}

/// Logs each stub, since nothing in a history tells it from a real result.
fn stub_observer() -> Box<dyn FnMut(Progress) + Send> {
    Box::new(|progress| {
        for (_, state) in &progress.stubbed {
            let name = printable(&progress.program[*state].name);
            output::note(format_args!("stubbed '{name}' in {}", progress.execution.arn));
        }
    })
}

/// Logs a line with the ARN that `stepwell show` takes.
fn log_failure(execution: &Summary) {
    let Some(failure) = execution.ending.as_ref().and_then(failure_of) else { return };
    let error = printable(failure.error.as_deref().unwrap_or("an error without a name"));
    let cause = failure.cause.map(|cause| format!(": {}", printable(&cause))).unwrap_or_default();
    output::note(format_args!("{} failed with {error}{cause}", printable(&execution.identity.arn)));
}

/// The address at which this machine's own programs reach a listener.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    address
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! { _ = interrupt.recv() => (), _ = terminate.recv() => () }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
