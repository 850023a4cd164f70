//! A hook's JSON output, and how it is told from plain text.

use serde::Deserialize;
use serde_json::Value;

use super::unknown_keys;
use crate::wire::{self, Event, Object};

const OUTPUT_KEYS: &[&str] = &["continue", "decision", "hookSpecificOutput", "stopReason", "systemMessage"];

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum TopLevelDecision {
    Approve,
    Block,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Output {
    #[serde(rename = "continue")]
    pub goes_on: Option<bool>,
    pub stop_reason: Option<String>,
    pub system_message: Option<String>,
    pub decision: Option<TopLevelDecision>,
    pub reason: Option<String>,
    pub terminal_sequence: Option<String>,
    pub hook_specific_output: Option<Object>,
}

pub(super) enum Printed<'a> {
    Text(&'a str),
    Json(Value),
    Broken(String),
}

/// A guard that meant to give a decision must not be taken to have said nothing.
pub(super) fn classify(stdout: &str, event: Event) -> Printed<'_> {
    let is_guard = event.is_guard();
    let text = stdout.trim_start_matches('\u{feff}').trim();
    let objects = || text.lines().map(|line| wire::parse_lossy::<Object>(line.trim()).ok());
    let is_output = |object: Object| {
        OUTPUT_KEYS.iter().any(|key| object.contains_key(*key))
            || (is_guard && unknown_keys::refusal(&unknown_keys::in_output(&object.into(), event)).is_some())
    };
    if text.starts_with('{') && (is_guard || text.ends_with('}')) {
        return match wire::parse_lossy(text) {
            Ok(value) => Printed::Json(value),
            Err(_) if objects().all(|object| object.is_some_and(|object| !is_output(object))) => Printed::Text(text),
            Err(error) => Printed::Broken(format!("its output is not valid JSON: {error}")),
        };
    }
    let braced = || wire::parse_lossy::<Object>(text.get(text.find("\n{")?..=text.rfind('}')?)?).ok();
    let hides_decision =
        || objects().flatten().chain(braced()).any(is_output) || text.contains("\"permissionDecision\"");
    if is_guard && text.contains('{') && hides_decision() {
        return Printed::Broken("its output has other text around the JSON".into());
    }
    if is_guard && unknown_keys::is_refusing_word(text.trim_matches('"')) {
        return Printed::Broken(format!("it printed {text:.100}, which means nothing; exit with 2 to refuse the call"));
    }
    Printed::Text(text)
}

/// Whether it is only bells, titles and notifications. Others could write to the clipboard or redraw the screen.
pub(super) fn is_harmless_sequence(mut sequence: &str) -> bool {
    loop {
        let Some(command) = sequence.trim_start_matches('\u{7}').strip_prefix("\u{1b}]") else {
            return sequence.chars().all(|c| c == '\u{7}');
        };
        let (text, rest) = command.split_at(command.find(char::is_control).unwrap_or(command.len()));
        match (text.split_once(';'), rest.strip_prefix('\u{7}').or_else(|| rest.strip_prefix("\u{1b}\\"))) {
            (Some(("0" | "1" | "2" | "9" | "99" | "777", _)), Some(rest)) => sequence = rest,
            _ => return false,
        }
    }
}
