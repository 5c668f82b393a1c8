//! `stepwell new`: a small working project.

use std::fs;
use std::path::{Path, PathBuf};

use stepwell_asl::Value;
use stepwell_asl::document::substitute;

use crate::outcome::{Error, Status};
use crate::output;

/// Each file's name and text. `${name}` is the package's name, and `${FOLDER}` says where to find
/// the crate in that folder of stepwell.
const FILES: [(&str, &str); 9] = [
    (".gitignore", include_str!("../scaffold/gitignore")),
    ("Cargo.toml", include_str!("../scaffold/Cargo.toml.in")),
    ("README.md", include_str!("../scaffold/README.md")),
    ("src/bin/greet.rs", include_str!("../scaffold/src/bin/greet.rs")),
    ("src/bin/worker.rs", include_str!("../scaffold/src/bin/worker.rs")),
    ("src/lib.rs", include_str!("../scaffold/src/lib.rs")),
    ("template.yaml", include_str!("../scaffold/template.yaml")),
    ("tests/workflow.rs", include_str!("../scaffold/tests/workflow.rs")),
    ("workflow.asl.json", include_str!("../scaffold/workflow.asl.json")),
];

/// Start a project: a handler, a worker, a definition, a template and tests
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stepwell new greeter && cd greeter && cargo test")]
pub(crate) struct Args {
    /// Where to put it. Files that exist are never overwritten
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Depend on stepwell's crates in this git repository
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,

    /// Depend on this checkout of stepwell [default: where this binary was built]
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
}

enum Origin<'a> {
    Git(&'a str),
    Checkout(PathBuf),
}

impl<'a> Origin<'a> {
    fn of(args: &'a Args) -> Result<Self, Error> {
        if let Some(url) = &args.git {
            return Ok(Self::Git(url));
        }
        let built_in = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
        let path = args.path.as_deref().unwrap_or(built_in);
        let checkout = path.canonicalize().ok().filter(|it| it.join("crates/task").is_dir());
        checkout.map(Self::Checkout).ok_or_else(|| {
            Error::new(format!("there is no checkout of stepwell at {}", path.display()))
                .hint("name one with --path DIR, or a repository with --git URL")
        })
    }

    /// The part of a dependency that says where it is. A JSON string is a TOML string too.
    fn of_crate(&self, folder: &str) -> String {
        match self {
            Self::Git(url) => format!("git = {}", Value::from(*url).to_json()),
            Self::Checkout(root) => {
                format!("path = {}", Value::from(&*root.join(folder).to_string_lossy()).to_json())
            }
        }
    }

    /// The versions that stepwell was tested with. Cargo drops those that the project does not use.
    fn lock_file(&self) -> Option<String> {
        let Self::Checkout(root) = self else { return None };
        fs::read_to_string(root.join("Cargo.lock")).ok()
    }
}

pub(crate) fn run(args: &Args) -> Result<Status, Error> {
    let (origin, name) = (Origin::of(args)?, package_name(&std::path::absolute(&args.folder)?));
    let fill = |placeholder: &str| match placeholder {
        "name" => Some(name.clone()),
        folder if folder.starts_with(char::is_lowercase) => Some(origin.of_crate(folder)),
        // The template's and the definition's own.
        _ => None,
    };
    let files = FILES.iter().map(|(file, text)| (*file, substitute(text, fill)));
    let files: Vec<_> = files.chain(origin.lock_file().map(|text| ("Cargo.lock", text))).collect();
    let mut paths = files.iter().map(|(file, _)| args.folder.join(file));
    if let Some(taken) = paths.find(|path| path.symlink_metadata().is_ok()) {
        let error = Error::new(format!("{} exists, so nothing was written", taken.display()));
        return Err(error.hint("name a new folder"));
    }
    for (file, text) in files {
        let path = args.folder.join(file);
        fs::create_dir_all(path.parent().unwrap_or(&args.folder))
            .and_then(|()| fs::write(&path, text))
            .map_err(|error| Error::new(format!("cannot write {}: {error}", path.display())))?;
    }
    // Cargo leaves this mark on what it has fetched.
    if matches!(&origin, Origin::Checkout(root) if root.join(".cargo-ok").exists()) {
        output::warning("the project depends on a folder in Cargo's cache; for one that lasts, add --git URL");
    }
    output::note(format_args!(
        "Created {}. There, try:\n  cargo test\n  stepwell run template.yaml \
         --input '{{\"name\": \"Ada\"}}' --worker 'cargo run -q --bin worker'",
        args.folder.display()
    ));
    Ok(Status::Success)
}

/// The folder's name, as cargo accepts it.
fn package_name(folder: &Path) -> String {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    if !words.first().is_some_and(|word| word.starts_with(char::is_alphabetic)) {
        words.insert(0, "workflow");
    }
    words.join("-")
}
