//! The text that tells the model which skills there are.

use super::Skill;
use crate::settings::{Environment, Settings};

/// One percent of a 200,000-token window.
const DEFAULT_CHARS: f64 = 8000.0;
const DEFAULT_FRACTION: f64 = 0.01;
const DEFAULT_ENTRY_CHARS: f64 = 1536.0;

/// In characters.
#[derive(Debug)]
pub(crate) struct ListingBudget {
    total: usize,
    per_entry: usize,
}

impl ListingBudget {
    pub fn load(settings: &Settings<'_>, environment: &Environment) -> Self {
        let number =
            |key, default| settings.heeded(key).rev().find_map(|(_, entry)| entry.expect_number()).unwrap_or(default);
        let share = number("skillListingBudgetFraction", DEFAULT_FRACTION) / DEFAULT_FRACTION;
        let total = environment.number("SLASH_COMMAND_TOOL_CHAR_BUDGET").unwrap_or((DEFAULT_CHARS * share) as u64);
        Self { total: total as usize, per_entry: number("skillListingMaxDescChars", DEFAULT_ENTRY_CHARS) as usize }
    }
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn heading(skill: &Skill) -> String {
    let label = skill.label.as_ref().map(|label| format!(" ({label})")).unwrap_or_default();
    one_line(&format!("- {}{label}", skill.name))
}

fn description(skill: &Skill, limit: usize) -> String {
    let usage = skill.when_to_use.as_ref().map(|usage| format!(" - {usage}")).unwrap_or_default();
    let text = one_line(&format!("{}{usage}", skill.description));
    if text.chars().count() <= limit {
        text
    } else {
        text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
    }
}

/// Every name is kept. Descriptions that do not fit the budget go whole.
pub(crate) fn listing(skills: &[&Skill], budget: &ListingBudget) -> String {
    let mut lines: Vec<_> = skills.iter().map(|skill| heading(skill)).collect();
    let mut left = budget.total.saturating_sub(lines.iter().map(|line| line.chars().count() + 1).sum());
    for (line, skill) in lines.iter_mut().zip(skills).filter(|(_, skill)| !skill.is_name_only) {
        let text = description(skill, budget.per_entry);
        if let Some(rest) = left.checked_sub(text.chars().count() + 2).filter(|_| !text.is_empty()) {
            line.extend([": ", &text]);
            left = rest;
        }
    }
    lines.join("\n")
}
