//! Collecting coverage, and handing it from `cargo test` to `stepwell test`.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use stepwell_analysis::coverage::Coverage;
use stepwell_asl::{Value, object};
use stepwell_service::Progress;
use stepwell_template::{Project, Source};

/// The environment variable that names a folder for library tests to leave their coverage in.
pub const COVERAGE_VARIABLE: &str = "STEPWELL_COVERAGE";

/// What has been exercised of one machine.
#[derive(Debug, Clone)]
pub struct MachineCoverage {
    /// The machine's logical id or name.
    pub machine: String,
    /// The file that holds its definition.
    pub source: Arc<Source>,
    /// Its states, rules, retriers and catchers, and their hits.
    pub coverage: Coverage,
}

impl MachineCoverage {
    /// The labels of what has not been exercised.
    pub fn missed(&self) -> Vec<String> {
        self.coverage.points().into_iter().filter(|point| point.hits == 0).map(|point| point.label).collect()
    }

    /// Names the machine and its file's present contents, so that hits on an older definition are not counted.
    pub fn fingerprint(&self) -> String {
        let mut hasher = DefaultHasher::new();
        (&self.machine, &self.source.text).hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    /// Adds what library tests have left in `folder` for this machine.
    pub fn merge_from(&mut self, folder: &Path) -> io::Result<()> {
        let recorded = match fs::read_to_string(folder.join(self.fingerprint()).with_extension("jsonl")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && folder.is_dir() => {
                return Ok(());
            }
            recorded => recorded?,
        };
        let records = recorded.lines().filter_map(|line| Value::parse(line).ok());
        records.for_each(|record| self.coverage.merge(record.get("hits").unwrap_or(&Value::Null)));
        Ok(())
    }

    fn leave_in(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let record = object! { "machine" => self.machine.as_str(), "hits" => self.coverage.to_json() };
        // One write to a file opened for appending, so that tests in parallel do not mix their lines.
        let mut file =
            File::options().create(true).append(true).open(folder.join(self.fingerprint()).with_extension("jsonl"))?;
        file.write_all(format!("{record}\n").as_bytes())
    }
}

#[derive(Debug)]
pub(crate) struct Tracker(Mutex<Vec<MachineCoverage>>);

impl Tracker {
    pub(crate) fn new(project: &Project) -> Self {
        let machines = project.machines.iter().filter_map(|machine| {
            let coverage = Coverage::new(machine.program.clone()?);
            Some(MachineCoverage { machine: machine.id.clone(), source: Arc::clone(&machine.source), coverage })
        });
        Self(Mutex::new(machines.collect()))
    }

    pub(crate) fn record(&self, progress: &Progress) {
        let mut machines = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(machine) =
            machines.iter_mut().find(|machine| Arc::ptr_eq(machine.coverage.program(), &progress.program))
        {
            machine.coverage.record(&progress.decisions);
        }
    }

    pub(crate) fn snapshot(&self) -> Vec<MachineCoverage> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Drop for Tracker {
    fn drop(&mut self) {
        let Some(folder) = std::env::var_os(COVERAGE_VARIABLE) else { return };
        if let Some(error) = self.snapshot().iter().find_map(|machine| machine.leave_in(Path::new(&folder)).err()) {
            let _ = writeln!(io::stderr(), "cannot write coverage to {}: {error}", folder.display());
        }
    }
}
