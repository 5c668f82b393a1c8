//! Step Functions Local's `MockConfigFile.json`.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use stepwell_asl::{Object, Text, Value};
use stepwell_engine::{Failure, Outcome};

/// Test cases by machine, each binding states to mocked responses.
#[derive(Debug, Clone, Default)]
pub struct MockConfig {
    machines: BTreeMap<Text, BTreeMap<Text, TestCase>>,
}

/// Mocked responses by state name.
pub(crate) type TestCase = Arc<BTreeMap<Text, Arc<MockedResponse>>>;

/// What a mocked state gives on each of its invocations.
#[derive(Debug)]
pub(crate) struct MockedResponse {
    name: Text,
    outcomes: Vec<(RangeInclusive<u32>, Outcome)>,
}

/// A mock file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct MockConfigError {
    place: String,
    problem: String,
}

fn fault(place: &str, problem: impl Into<String>) -> MockConfigError {
    MockConfigError { place: place.to_owned(), problem: problem.into() }
}

fn members<'a>(value: Option<&'a Value>, place: &str) -> Result<&'a Object, MockConfigError> {
    value.and_then(Value::as_object).ok_or_else(|| fault(place, "expected a JSON object here"))
}

impl MockConfig {
    /// Reads the contents of a mock file.
    pub fn from_json(json: &Value) -> Result<Self, MockConfigError> {
        let mut responses = BTreeMap::new();
        for (name, response) in members(json.get("MockedResponses"), "MockedResponses")?.iter() {
            responses.insert(name.as_str(), Arc::new(MockedResponse::from_json(name, response)?));
        }
        let mut machines: BTreeMap<Text, BTreeMap<Text, TestCase>> = BTreeMap::new();
        for (machine, entry) in members(json.get("StateMachines"), "StateMachines")?.iter() {
            let place = format!("StateMachines.{machine}.TestCases");
            let cases = machines.entry(machine.clone()).or_default();
            for (case, states) in members(entry.get("TestCases"), &place)?.iter() {
                let place = format!("{place}.{case}");
                let bind = |(state, name): (&Text, &Value)| {
                    let response = name.as_str().and_then(|name| responses.get(name));
                    let unknown = || fault(&format!("{place}.{state}"), format!("MockedResponses has no {name}"));
                    Ok((state.clone(), Arc::clone(response.ok_or_else(unknown)?)))
                };
                let bound = members(Some(states), &place)?.iter().map(bind).collect::<Result<_, _>>()?;
                cases.insert(case.clone(), Arc::new(bound));
            }
        }
        Ok(Self { machines })
    }

    /// The names of the machines that it has test cases for.
    pub fn machines(&self) -> impl Iterator<Item = &str> {
        self.machines.keys().map(Text::as_str)
    }

    /// The names of a machine's test cases.
    pub fn test_cases(&self, machine: &str) -> Vec<&str> {
        self.machines.get(machine).into_iter().flat_map(BTreeMap::keys).map(Text::as_str).collect()
    }

    /// Gives the machine called `name`, if it has no test cases, those that are filed under `other`.
    pub fn adopt(&mut self, other: &str, name: &str) {
        if let Some(cases) = self.machines.get(other).cloned() {
            self.machines.entry(name.into()).or_insert(cases);
        }
    }

    /// What a test case gives for one invocation of a state, if it says.
    pub fn outcome(&self, machine: &str, case: &str, state: &str, invocation: u32) -> Option<&Outcome> {
        self.test_case(machine, case).ok()?.get(state)?.outcome(invocation).ok()
    }

    pub(crate) fn test_case(&self, machine: &str, case: &str) -> Result<&TestCase, String> {
        self.machines.get(machine).and_then(|cases| cases.get(case)).ok_or_else(
            || match &self.test_cases(machine)[..] {
                [] => {
                    format!("There is no test case '{case}': no mock file has test cases for the machine '{machine}'.")
                }
                known => format!("The machine '{machine}' has no test case '{case}'. It has: {}.", known.join(", ")),
            },
        )
    }
}

impl MockedResponse {
    fn from_json(name: &Text, json: &Value) -> Result<Self, MockConfigError> {
        let mut outcomes: Vec<(RangeInclusive<u32>, Outcome)> = Vec::new();
        for (key, entry) in members(Some(json), &format!("MockedResponses.{name}"))?.iter() {
            let place = format!("MockedResponses.{name}.{key}");
            let (first, last) = key.split_once('-').unwrap_or((key, key));
            let range = first.trim().parse().and_then(|first| Ok(first..=last.trim().parse()?)).ok();
            let Some(range) = range.filter(|range| !range.is_empty()) else {
                return Err(fault(
                    &place,
                    "the key must be an invocation number such as \"0\" or a range such as \"1-2\"",
                ));
            };
            if outcomes.iter().any(|(other, _)| other.start() <= range.end() && range.start() <= other.end()) {
                return Err(fault(&place, "another key covers the same invocation"));
            }
            let outcome = match (entry.get("Return"), entry.get("Throw")) {
                (Some(result), None) => Outcome::Succeeded(result.clone()),
                (None, Some(thrown)) => {
                    let thrown = members(Some(thrown), &format!("{place}.Throw"))?;
                    let text = |value: &Value| value.as_str().map_or_else(|| value.to_json().into(), Text::from);
                    let field = |name| thrown.get(name).filter(|value| !value.is_null()).map(text);
                    Outcome::Failed(Failure { error: field("Error"), cause: field("Cause") })
                }
                _ => {
                    return Err(fault(&place, "expected an object with either \"Return\" or \"Throw\""));
                }
            };
            outcomes.push((range, outcome));
        }
        Ok(Self { name: name.clone(), outcomes })
    }

    pub(crate) fn outcome(&self, invocation: u32) -> Result<&Outcome, String> {
        let found = self.outcomes.iter().find(|(range, _)| range.contains(&invocation));
        found.map(|(_, outcome)| outcome).ok_or_else(|| {
            format!(
                "the mocked response '{}' has no entry for invocation {invocation}. Add the key \"{invocation}\" or \
                 widen a range; invocations count from 0, across retries, loops and Map iterations",
                self.name
            )
        })
    }
}
