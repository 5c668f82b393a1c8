//! The two output streams. Colour reaches stderr only on a terminal, and never under `NO_COLOR`.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use clap::builder::styling::AnsiColor;
use stepwell_asl::Diagnostic;
use stepwell_template::Source;

use crate::outcome::Error;

/// Writes a line of data to stdout. A reader that has gone away, as `head` does, is no fault.
pub(crate) fn data(line: impl Display) -> Result<(), Error> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    match writeln!(stdout, "{line}").and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes a file that the user asked for.
pub(crate) fn file(path: &std::path::Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    std::fs::write(path, contents).map_err(|error| Error::new(format!("cannot write {}: {error}", path.display())))
}

/// Writes a line to stderr. It may hold styles, which are dropped where they are not wanted.
pub(crate) fn note(line: impl Display) {
    // There is nowhere left to report a failure.
    let _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
}

pub(crate) fn error(message: impl Display) {
    labelled("error", AnsiColor::BrightRed, message);
}

pub(crate) fn warning(message: impl Display) {
    labelled("warning", AnsiColor::Yellow, message);
}

pub(crate) fn help(message: impl Display) {
    labelled("help", AnsiColor::BrightCyan, message);
}

pub(crate) fn diagnostic(source: &Source, diagnostic: &Diagnostic) {
    note(format_args!("{}\n", source.render(diagnostic, true)));
}

/// `1 error`, `2 errors`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn labelled(label: &str, color: AnsiColor, message: impl Display) {
    let style = color.on_default().bold();
    note(format_args!("{style}{label}{style:#}: {message}"));
}
