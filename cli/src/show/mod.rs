//! Results as text for people.

mod check;
mod decision;
mod inventory;
mod results;
mod review;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use agentcore::{Source, hide_credentials};
pub use check::{check, code};
pub use decision::{Account, decision, outcome};
pub use inventory::{caveats, inventory, inventory_json};
pub use results::{server, tool_result, tools};
pub use review::{presentable, review};
use serde::Serialize;
use serde_json::{Value, json};

use crate::arguments::Options;
use crate::terminal::{FAINT, STRONG, Text};

const SUMMARY_CHARS: usize = 100;

/// Spells paths as short as they can be typed.
pub struct Places {
    here: Option<PathBuf>,
    home: Option<PathBuf>,
}

impl Places {
    pub fn new(options: &Options) -> Self {
        // A home of the caller's choosing is not what the shell means by `~`.
        Self { here: std::env::current_dir().ok(), home: std::env::home_dir().filter(|_| options.home.is_none()) }
    }

    /// Shortens the paths in `text`, and hides its credentials.
    pub fn tidy(&self, text: &str) -> String {
        let folders = [(&self.here, ""), (&self.home, "~/")].into_iter();
        let folders = folders
            .filter_map(|(folder, short)| Some((folder.as_deref().filter(|folder| *folder != Path::new("/"))?, short)));
        let shortened = folders.fold(format!(" {text}"), |text, (folder, short)| {
            text.replace(&format!(" {}/", folder.display()), &format!(" {short}"))
        });
        hide_credentials(&shortened[1..])
    }

    fn of(&self, source: Source, file: &Option<Arc<str>>, line: Option<u32>) -> Text {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        Text::styled(FAINT, file.as_ref().map_or_else(|| source.to_string(), |file| self.tidy(file) + &line))
    }
}

/// An enum's name on the wire.
fn name(value: impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().to_owned()
}

pub fn note(text: &str) -> Text {
    Text::styled(STRONG, "note: ").and(text)
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Its first line, cut to `limit` characters, with its credentials hidden.
fn cut(text: &str, limit: usize) -> String {
    let text = hide_credentials(text.trim());
    let line: String = text.lines().next().unwrap_or_default().chars().take(limit).collect();
    if line.len() < text.len() { line + "…" } else { line }
}

fn summary(text: &str) -> String {
    cut(text, SUMMARY_CHARS)
}

/// Those of a list's entries that quote a file or a hook.
const QUOTING_KEYS: &[&str] = &["handler", "header", "hook", "message", "reason", "rule", "stderr", "stdout", "text"];

pub fn hide_credentials_in(value: &mut Value) {
    match value {
        Value::String(text) => *text = hide_credentials(text),
        Value::Array(items) => items.iter_mut().for_each(hide_credentials_in),
        Value::Object(members) => members.values_mut().for_each(hide_credentials_in),
        _ => {}
    }
}

/// A program acts on the rest of a result, such as a call's input, so that stays as it is.
pub fn without_credentials(mut result: Value) -> Value {
    result.get_mut("reason").into_iter().for_each(hide_credentials_in);
    let lists = result.as_object_mut().into_iter().flatten().filter_map(|(_, list)| list.as_array_mut());
    let fields = lists.flatten().filter_map(Value::as_object_mut).flatten();
    fields.filter(|(key, _)| QUOTING_KEYS.contains(&key.as_str())).for_each(|(_, value)| hide_credentials_in(value));
    result
}
