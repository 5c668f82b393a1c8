//! Single-file HTML reports, with no scripts and nothing to fetch.

use std::fmt::Write;

use stepwell_asl::{Program, Value};
use stepwell_engine::{EventType, Failure};

use crate::coverage::Coverage;
use crate::graph::{self, Marks, status_name};
use crate::history::{History, Status, Visit};
use crate::text::{duration, escape};

/// Past this, a report lists only the visits that did not succeed, and as many of those.
const MOST_VISITS: usize = 1000;
const MOST_LETTERS: usize = 20_000;

/// One execution: its graph, and each visit's input and output.
pub fn execution(name: &str, program: &Program, history: &History) -> String {
    let (class, verdict) = match history.closing().map(|closing| closing.kind) {
        Some(EventType::ExecutionSucceeded) => ("succeeded", "succeeded"),
        Some(EventType::ExecutionFailed) => ("failed", "failed"),
        Some(EventType::ExecutionTimedOut) => ("failed", "timed out"),
        Some(_) => ("aborted", "aborted"),
        None => ("running", "running"),
    };
    let mut list = data("Input", history.input());
    if let Some(closing) = history.closing() {
        list += &(data("Output", closing.payload.as_ref()) + &failure(&closing.failure()));
    }
    let is_listed = |(index, visit): &(usize, &Visit)| *index < MOST_VISITS || visit.status != Status::Succeeded;
    let listed: Vec<_> = history.visits.iter().enumerate().filter(is_listed).take(2 * MOST_VISITS).collect();
    let _ = write!(list, "<h3>{} of {} visits to states</h3>", listed.len(), history.visits.len());
    list.extend(listed.iter().map(|(_, one)| visit(one)));
    let picture = graph::inline_svg(program, Some(&Marks::of(program, history)));
    page(name, &format!("<mark class=\"{class}\">{verdict}</mark>{}", section(&picture, &list)))
}

/// What tests exercised of each named machine, and what they missed.
pub fn coverage<'a>(machines: impl IntoIterator<Item = (&'a str, &'a Coverage)>) -> String {
    let machine = |(name, coverage): (&str, &Coverage)| {
        let mut points = coverage.points();
        points.sort_by_key(|point| point.hits > 0);
        let hit = points.iter().filter(|point| point.hits > 0).count();
        let mut list = format!("<h3>{hit} of {} states, rules, retriers and catchers</h3><ul>", points.len());
        for point in &points {
            let (class, word) = if point.hits == 0 { ("failed", "missed") } else { ("succeeded", "covered") };
            let (label, hits) = (escape(&point.label), point.hits);
            let _ = write!(list, "<li><mark class=\"{class}\">{word}</mark> {label}<small>×{hits}</small></li>");
        }
        let picture = graph::inline_svg(coverage.program(), Some(&Marks::of_coverage(coverage)));
        format!("<h2>{}</h2>{}", escape(name), section(&picture, &(list + "</ul>")))
    };
    page("Coverage", &machines.into_iter().map(machine).collect::<String>())
}

fn page(title: &str, body: &str) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\
         <meta name=\"viewport\" content=\"width=device-width\"><title>{title}</title>\n\
         <style>{}{}</style>\n<h1>{title}</h1>{body}</html>\n",
        graph::STYLE,
        include_str!("report.css"),
        title = escape(title),
    )
}

fn section(picture: &str, list: &str) -> String {
    format!("<section><figure>{picture}</figure><div>{list}</div></section>")
}

fn visit(visit: &Visit) -> String {
    let iterations = (!visit.iterations.is_empty()).then(|| format!(" {:?}", visit.iterations));
    let tries = (visit.attempts.len() > 1).then(|| format!("{} tries, ", visit.attempts.len()));
    format!(
        "<details><summary><mark class=\"{status}\">{status}</mark> {}{}<small>{}{}</small></summary>{}{}{}</details>\n",
        escape(&visit.state),
        iterations.unwrap_or_default(),
        tries.unwrap_or_default(),
        duration(visit.until.millis() - visit.entered.time.millis()),
        data("Input", visit.input()),
        visit.failure.as_ref().map(failure).unwrap_or_default(),
        data("Output", visit.output()),
        status = status_name(visit.status),
    )
}

fn failure(failure: &Failure) -> String {
    let parts = [("Error", &failure.error), ("Cause", &failure.cause)];
    parts.iter().filter_map(|(heading, text)| Some(block(heading, text.as_ref()?))).collect()
}

fn data(heading: &str, value: Option<&Value>) -> String {
    value.map(|value| block(heading, &value.to_json())).unwrap_or_default()
}

fn block(heading: &str, text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(MOST_LETTERS)];
    format!("<h3>{heading}</h3><pre>{}{}</pre>", escape(shown), if shown.len() < text.len() { "…" } else { "" })
}
