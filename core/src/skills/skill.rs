//! One skill or command, as loaded.

use std::path::PathBuf;
use std::sync::Arc;

use super::frontmatter;
use crate::bundle::Bundle;
use crate::diagnostic::Diagnostics;
use crate::document::{Document, Entry};
use crate::source::{Origin, Standing};

const KEYS_WITH_EFFECT: &[&str] = &[
    "allowed-tools",
    "argument-hint",
    "disable-model-invocation",
    "disallowed-tools",
    "user-invocable",
    "when_to_use",
];
const SUMMARY_CHARS: usize = 100;

#[derive(Debug)]
pub(crate) struct Skill {
    pub name: String,
    /// The header's `name`, if it differs.
    pub label: Option<String>,
    pub description: String,
    pub when_to_use: Option<String>,
    pub argument_hint: Option<String>,
    pub(super) argument_names: Vec<String>,
    pub is_for_model: bool,
    pub is_for_user: bool,
    /// The listing gives only its name.
    pub(super) is_name_only: bool,
    pub allowed_tools: Vec<String>,
    pub disallowed_tools: Vec<String>,
    pub hooks: Option<Document>,
    /// A header that could not be used seems to hold `disallowed-tools` or a guard.
    pub has_lost_guards: bool,
    /// The type of subagent that it runs in.
    pub fork: Option<String>,
    pub uses_powershell: bool,
    pub(super) body: String,
    /// The folder of its `SKILL.md`. A command has none.
    pub folder: Option<PathBuf>,
    /// Where its file really is, if a link leads out of its project.
    pub link_target: Option<PathBuf>,
    pub plugin: Option<Arc<Bundle>>,
    pub origin: Origin,
    pub standing: Standing,
}

/// Splits at commas and blanks outside parentheses.
fn split_rules(text: &str) -> impl Iterator<Item = String> {
    let mut depth = 0usize;
    let pieces = text.split(move |c: char| {
        depth = if c == ')' { depth.saturating_sub(1) } else { depth + usize::from(c == '(') };
        depth == 0 && (c == ',' || c.is_whitespace())
    });
    pieces.filter(|rule| !rule.is_empty()).map(str::to_owned)
}

fn texts(entry: Option<Entry<'_>>) -> Vec<String> {
    let items = entry.iter().flat_map(Entry::one_or_many);
    items.filter_map(|item| item.spelled().or_else(|| item.expect_text().map(str::to_owned))).collect()
}

/// The first line of text, for a skill without a description.
fn summary(body: &str) -> String {
    let line = body
        .lines()
        .map(|line| line.trim().trim_start_matches('#').trim())
        .find(|line| !line.is_empty())
        .unwrap_or_default();
    if line.chars().count() <= SUMMARY_CHARS {
        line.to_owned()
    } else {
        line.chars().take(SUMMARY_CHARS - 3).chain("...".chars()).collect()
    }
}

fn report_near_misses(header: &Entry<'_>) {
    let letters = |key: &str| key.replace(['-', '_'], "").to_lowercase();
    for (key, entry) in header
        .members()
        .unwrap_or_default()
        .into_iter()
        .filter(|(key, _)| key.len() > 8 && !KEYS_WITH_EFFECT.contains(key))
    {
        if let Some(meant) =
            KEYS_WITH_EFFECT.iter().find(|known| known.len().abs_diff(key.len()) <= 2 && letters(known) == letters(key))
        {
            entry.warn(format!("it has no effect; the key is {meant}"));
        }
    }
}

impl Skill {
    pub(super) fn parse(
        name: String,
        text: &str,
        folder: Option<PathBuf>,
        plugin: Option<Arc<Bundle>>,
        origin: Origin,
        diagnostics: &Diagnostics,
    ) -> Self {
        let text = if text.contains('\r') { &text.replace("\r\n", "\n").replace('\r', "\n") } else { text };
        let frontmatter::Frontmatter { header, body, is_lost, unread } =
            frontmatter::read(text, &origin.place, diagnostics);
        let document = Document::new(origin.place.clone(), header);
        let header = document.root(diagnostics);
        report_near_misses(&header);
        let text = |key| header.get(key)?.spelled().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let flag = |key| text(key).map(|text| matches!(&*text.to_lowercase(), "true" | "yes" | "on" | "1"));
        let rules = |key| texts(header.get(key)).iter().flat_map(|text| split_rules(text)).collect();
        let description = text("description");
        let hint = header.get("argument-hint").and_then(|hint| hint.items());
        let hint =
            hint.map(|words| format!("[{}]", words.iter().filter_map(Entry::spelled).collect::<Vec<_>>().join(", ")));
        let waits_for_files =
            folder.is_some() && texts(header.get("paths")).iter().any(|paths| !matches!(paths.trim(), "" | "**"));
        Self {
            label: text("name").filter(|label| folder.is_some() && *label != name),
            name,
            is_for_model: !is_lost
                && flag("disable-model-invocation") != Some(true)
                && (plugin.is_none() || description.is_some()),
            is_for_user: flag("user-invocable").unwrap_or(true),
            is_name_only: false,
            description: description.unwrap_or_else(|| summary(body)),
            when_to_use: text("when_to_use"),
            argument_hint: hint.or_else(|| text("argument-hint")),
            argument_names: texts(header.get("arguments"))
                .iter()
                .flat_map(|names| names.split_whitespace())
                .map(str::to_owned)
                .collect(),
            allowed_tools: rules("allowed-tools"),
            disallowed_tools: rules("disallowed-tools"),
            hooks: header.get("hooks").map(|hooks| hooks.detach()),
            has_lost_guards: unread.contains("disallowed-tools") || unread.contains("PreToolUse"),
            fork: text("context")
                .filter(|context| context == "fork")
                .map(|_| text("agent").unwrap_or_else(|| "general-purpose".into())),
            uses_powershell: text("shell").is_some_and(|shell| shell == "powershell"),
            body: body.trim_start_matches('\n').to_owned(),
            folder,
            link_target: None,
            plugin,
            origin,
            standing: if waits_for_files {
                Standing::Held("it has `paths`, which are not tracked".into())
            } else {
                Standing::Active
            },
        }
    }

    /// Whether invoking it does more than add text, so that the model needs approval.
    pub fn has_powers(&self) -> bool {
        !self.allowed_tools.is_empty() || self.hooks.is_some()
    }

    /// Its inline shell commands as written.
    pub fn inline_commands(&self) -> impl Iterator<Item = &str> {
        super::inline::split(&self.body).into_iter().filter_map(|span| span.is_command.then_some(span.text))
    }
}
