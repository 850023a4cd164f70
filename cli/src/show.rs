//! Results as text for people.

use std::sync::Arc;

use agentcore::{Decision, Failure, Inventory, Object, Outcome, Review, Source, State, Tool, ToolResult};
use serde::Serialize;
use serde_json::json;

const SUMMARY_CHARS: usize = 100;

/// Text from a repository or server must not drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// An enum's name on the wire.
fn name(value: impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().to_owned()
}

fn place(source: Source, file: &Option<Arc<str>>, line: Option<u32>) -> String {
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    file.as_ref().map_or_else(|| source.to_string(), |file| format!("{file}{line}"))
}

fn summary(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default();
    line.chars()
        .take(SUMMARY_CHARS)
        .chain((line.chars().count() > SUMMARY_CHARS || line.len() < text.trim_end().len()).then_some('…'))
        .collect()
}

fn asides(context: &[String], messages: &[String], failures: &[Failure]) -> Vec<String> {
    let context = context.iter().map(|text| format!("for the model: {text}"));
    let messages = messages.iter().map(|text| format!("for the user: {text}"));
    let failures = failures.iter().map(|failure| {
        format!(
            "failed: {} ({}): {}",
            failure.hook,
            place(failure.source, &failure.file, failure.line),
            failure.message
        )
    });
    context.chain(messages).chain(failures).collect()
}

fn headline(verdict: &str, reason: &Option<String>) -> String {
    reason.as_ref().map_or_else(|| verdict.to_owned(), |reason| format!("{verdict}: {reason}"))
}

pub fn decision(decision: &Decision) -> String {
    let mut lines = vec![headline(&decision.behavior.to_string(), &decision.reason)];
    lines.extend(decision.trace.iter().map(|entry| {
        let behavior = entry.behavior.map(|behavior| format!("{behavior} ")).unwrap_or_default();
        let part = entry.part.as_ref().map(|part| format!(" on `{}`", summary(part))).unwrap_or_default();
        format!(
            "  {behavior}{} {}{part} ({})",
            name(entry.kind),
            summary(&entry.text),
            place(entry.source, &entry.file, entry.line)
        )
    }));
    let suggested = decision.suggestions.iter().flat_map(|update| update.rules.iter().flatten());
    lines.extend(suggested.map(|rule| format!("  to always allow it: {rule}")));
    lines.extend(asides(&decision.context, &decision.messages, &decision.failures));
    lines.join("\n")
}

pub fn outcome(outcome: &Outcome) -> String {
    let verdict = match outcome.permission {
        _ if outcome.stopped => "stopped".to_owned(),
        _ if outcome.blocked => "blocked".to_owned(),
        permission => permission.map_or_else(|| "ok".to_owned(), name),
    };
    let values = outcome.values.iter().map(|(key, value)| format!("{key}: {value}"));
    let lines = [headline(&verdict, &outcome.reason)].into_iter().chain(values);
    lines.chain(asides(&outcome.context, &outcome.messages, &outcome.failures)).collect::<Vec<_>>().join("\n")
}

pub fn tool_result(result: &ToolResult) -> String {
    let block = |block: &Object| block.get("text").map_or_else(|| format!("[{}]", name(block.get("type"))), name);
    result
        .content
        .iter()
        .map(block)
        .chain(asides(&result.context, &result.messages, &result.failures))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn tools(tools: &[Tool]) -> String {
    tools.iter().map(|tool| format!("{}: {}", tool.name, summary(&tool.description))).collect::<Vec<_>>().join("\n")
}

pub fn server(server: &agentcore::ServerStatus) -> String {
    let problems = server.problems.iter().map(|problem| format!("\n  {problem}"));
    format!("{}: {}{}", server.name, headline(&name(server.state), &server.reason), problems.collect::<String>())
}

pub fn review(review: &Review) -> String {
    let entries = review.entries.iter().map(|entry| {
        format!("{:<10}{}\n{:<10}{}", name(entry.kind), entry.text, "", place(Source::Project, &entry.file, entry.line))
    });
    entries.chain([format!("digest: {}", review.digest)]).collect::<Vec<_>>().join("\n")
}

pub fn inventory(inventory: &Inventory) -> String {
    let mut lines = vec![format!("The workspace is {}.", inventory.trust)];
    macro_rules! section {
        ($title:literal, $entries:ident, |$entry:ident| $text:expr) => {
            lines.extend((!inventory.$entries.is_empty()).then(|| concat!("\n", $title).to_owned()));
            lines.extend(
                inventory.$entries.iter().map(|$entry| row($entry.source, &$text, $entry.state, &$entry.reason)),
            );
        };
    }
    section!("Skills", skills, |skill| format!("{}: {}", skill.name, skill.description));
    section!("Agents", agents, |agent| format!("{}: {}", agent.name, agent.description));
    section!("Hooks", hooks, |hook| format!("{}({}) {}", hook.event, hook.matcher, hook.handler));
    section!("Rules", rules, |rule| format!("{} {}", rule.behavior, rule.rule));
    section!("Plugins", plugins, |plugin| plugin.id);
    section!("Servers", servers, |server| format!("{} ({})", server.name, server.transport));
    lines.extend((!inventory.diagnostics.is_empty()).then(String::new));
    lines.extend(inventory.diagnostics.iter().map(ToString::to_string));
    lines.join("\n")
}

fn row(source: Source, text: &str, state: State, reason: &Option<String>) -> String {
    let state = if state == State::Active { String::new() } else { format!("  [{}]", headline(&name(state), reason)) };
    format!("  {:<8} {}{state}", source.to_string(), summary(text))
}
