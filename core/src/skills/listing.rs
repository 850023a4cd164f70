//! The text that tells the model which skills there are.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::Skill;
use crate::settings::{Environment, Settings};

const DEFAULT_TOKENS: u64 = 200_000;
const CHARS_PER_TOKEN: f64 = 4.0;
const DEFAULT_FRACTION: f64 = 0.01;
const DEFAULT_ENTRY_CHARS: f64 = 1536.0;

/// In characters.
#[derive(Debug)]
pub(crate) struct ListingBudget {
    total: Option<u64>,
    /// Of the model's context window, unless there is a `total`.
    fraction: f64,
    per_entry: usize,
}

/// A skill under the name that a session knows it by.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub name: &'a str,
    pub label: Option<&'a str>,
    pub description: &'a str,
    pub usage: Option<&'a str>,
    /// The folder that a nested skill is for.
    pub scope: Option<&'a str>,
    pub location: Option<&'a str>,
}

fn one_line(text: String) -> String {
    if text.contains(char::is_control) { text.replace(char::is_control, " ") } else { text }
}

impl<'a> Line<'a> {
    pub fn bare(name: &'a str, description: &'a str) -> Self {
        Self { name, label: None, description, usage: None, scope: None, location: None }
    }

    pub fn of(skill: &'a Skill, name: &'a str, scope: Option<&'a str>) -> Self {
        let (description, usage) =
            if skill.is_name_only { ("", None) } else { (&*skill.description, skill.when_to_use.as_deref()) };
        Self {
            name,
            label: skill.label.as_deref(),
            description,
            usage,
            scope,
            location: skill.origin.place.file.as_deref(),
        }
    }

    fn heading(&self) -> String {
        let label = self.label.map(|label| format!(" ({label})")).unwrap_or_default();
        let scope = self.scope.map(|scope| format!(" [for {scope}/]")).unwrap_or_default();
        one_line(["- ", self.name, &label, &scope].concat())
    }

    fn text(&self, limit: usize) -> String {
        let text = one_line(
            self.usage.map_or_else(|| self.description.to_owned(), |usage| [self.description, usage].join(" - ")),
        );
        if text.chars().count() <= limit {
            text
        } else {
            text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
        }
    }
}

impl ListingBudget {
    pub fn load(settings: &Settings<'_>, environment: &Environment) -> Self {
        let number =
            |key, default| settings.heeded(key).rev().find_map(|(_, entry)| entry.expect_number()).unwrap_or(default);
        Self {
            total: environment.number("SLASH_COMMAND_TOOL_CHAR_BUDGET"),
            fraction: number("skillListingBudgetFraction", DEFAULT_FRACTION),
            per_entry: number("skillListingMaxDescChars", DEFAULT_ENTRY_CHARS) as usize,
        }
    }

    /// Every name is kept. Descriptions that do not fit go whole, those of the least used skills first.
    pub fn listing(&self, skills: &[Line<'_>], window: Option<u64>, uses: &HashMap<String, u64>) -> Vec<String> {
        let share = window.unwrap_or(DEFAULT_TOKENS) as f64 * CHARS_PER_TOKEN * self.fraction;
        let mut lines: Vec<_> = skills.iter().map(Line::heading).collect();
        let names = lines.iter().map(|line| line.chars().count() + 1).sum();
        let mut left = (self.total.unwrap_or(share as u64) as usize).saturating_sub(names);
        let mut ranked: Vec<_> = lines.iter_mut().zip(skills).collect();
        ranked.sort_by_key(|(_, skill)| Reverse(uses.get(skill.name).copied().unwrap_or(0)));
        for (line, skill) in ranked {
            let text = if left > 0 { skill.text(self.per_entry) } else { break };
            if let Some(rest) = left.checked_sub(text.chars().count() + 2).filter(|_| !text.is_empty()) {
                line.extend([": ", &text]);
                left = rest;
            }
        }
        lines
    }

    /// The open format's `<available_skills>`, for a model that reads a skill's file itself.
    pub fn catalog(&self, skills: &[Line<'_>]) -> String {
        let element = |tag: &str, text: &str| {
            format!("<{tag}>{}</{tag}>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
        };
        let entry = |skill: &Line<'_>| {
            let location = skill.location.map(|file| element("location", file)).unwrap_or_default();
            format!(
                "<skill>{}{}{location}</skill>\n",
                element("name", skill.name),
                element("description", &skill.text(self.per_entry))
            )
        };
        let entries: String = skills.iter().map(entry).collect();
        if entries.is_empty() { entries } else { format!("<available_skills>\n{entries}</available_skills>") }
    }
}
