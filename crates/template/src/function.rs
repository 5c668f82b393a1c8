//! Lambda functions, and where their code is.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use stepwell_asl::document::Node;

use crate::LoadOptions;
use crate::resolve::{Resolver, Resource};

/// A Lambda function.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Function {
    /// Its logical id.
    pub id: String,
    /// The name that the template gives it, else its logical id.
    pub name: String,
    /// Its ARN in the local account.
    pub arn: String,
    /// Its environment variables, with those of SAM's `Globals`.
    pub environment: BTreeMap<String, String>,
    /// How long an invocation may take.
    pub timeout: Duration,
    /// Its `MemorySize`.
    pub memory_megabytes: u32,
    /// Its `Handler`.
    pub handler: Option<String>,
    /// How to get a program that serves it.
    pub code: Code,
}

/// How to get the program that serves a function.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Code {
    /// Build it with cargo.
    Cargo {
        /// The folder of its package or workspace.
        folder: PathBuf,
        /// Which binary, if the template says.
        binary: Option<String>,
    },
    /// It is this `bootstrap`, already built.
    Bootstrap(PathBuf),
    /// It needs another language's runtime, or its code is not on this machine.
    Elsewhere,
}

/// Lambda's defaults.
const TIMEOUT_SECONDS: u32 = 3;
const MEMORY_MEGABYTES: u32 = 128;

/// The longest that Lambda allows.
const MAX_TIMEOUT: Duration = Duration::from_mins(15);

impl Function {
    /// A function that no template describes, with all the time that Lambda allows.
    pub fn undeclared(name: &str, options: &LoadOptions) -> Self {
        Self {
            // What a `FunctionName` holds while its placeholder is unfilled.
            id: format!("${{{name}}}"),
            name: name.to_owned(),
            arn: options.arn("lambda", &format!("function:{name}")),
            environment: BTreeMap::new(),
            timeout: MAX_TIMEOUT,
            memory_megabytes: MEMORY_MEGABYTES,
            handler: None,
            code: Code::Elsewhere,
        }
    }
}

pub(crate) fn read<'a>(resolver: &mut Resolver<'a>, function: Resource<'a>) -> Function {
    let globals = resolver.root.get("Globals").filter(|_| function.is_serverless());
    let global = |key| globals?.get("Function")?.get(key);
    let mut environment = BTreeMap::new();
    for layer in [global("Environment"), function.property("Environment")].into_iter().flatten() {
        let layer = resolver.resolve(layer);
        environment.extend(resolver.texts_of(layer.as_ref().and_then(|it| it.get("Variables"))));
    }
    let mut setting = |key| resolver.text_of(function.property(key).or_else(|| global(key)));
    let mut number = |key| setting(key).and_then(|text| text.parse::<u32>().ok());
    let timeout = Duration::from_secs(number("Timeout").unwrap_or(TIMEOUT_SECONDS).into());
    let memory_megabytes = number("MemorySize").unwrap_or(MEMORY_MEGABYTES);
    let (handler, runtime) = (setting("Handler"), setting("Runtime"));
    let metadata = function.node.get("Metadata");
    let folder = text_at(metadata, &["aws:asset:path"])
        .or_else(|| setting("CodeUri"))
        .or_else(|| setting("Code"))
        .map(|folder| resolver.source.beside(&folder));
    let is_custom = runtime.is_some_and(|runtime| runtime.starts_with("provided"));
    Function {
        id: function.id.to_owned(),
        name: resolver.name(function),
        arn: resolver.arn(function),
        environment,
        timeout,
        memory_megabytes,
        handler,
        code: folder.filter(|_| is_custom).map_or(Code::Elsewhere, |folder| code(folder, metadata)),
    }
}

fn code(folder: PathBuf, metadata: Option<&Node>) -> Code {
    let is_rust = text_at(metadata, &["BuildMethod"]).as_deref() == Some("rust-cargolambda");
    // What `sam build` writes keeps the `BuildMethod`, but holds only the result.
    let is_built = folder.join("bootstrap").is_file();
    if folder.join("Cargo.toml").is_file() || (is_rust && !is_built) {
        Code::Cargo { folder, binary: text_at(metadata, &["BuildProperties", "Binary"]) }
    } else if is_built {
        Code::Bootstrap(folder.join("bootstrap"))
    } else {
        Code::Elsewhere
    }
}

fn text_at(node: Option<&Node>, path: &[&str]) -> Option<String> {
    path.iter().try_fold(node?, |node, key| node.get(key))?.as_text().map(ToString::to_string)
}
