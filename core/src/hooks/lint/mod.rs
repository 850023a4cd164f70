//! Faults in hooks that load, but do not do what their author meant.

mod command;

use std::collections::BTreeMap;

pub(crate) use command::{Machine, command};

use super::matcher::{Form, Matcher};
use crate::diagnostic::Code;
use crate::document::Entry;
use crate::spelling;
use crate::wire::Event;
use agentcore_policy::HostTool;
use agentcore_policy::tools::names as tool_names;

const GROUP_KEYS: &[&str] = &["config", "hooks", "matcher"];
#[rustfmt::skip]
const HANDLER_KEYS: &[&str] = &[
    "allowedEnvVars", "args", "async", "asyncRewake", "command", "continueOnBlock", "headers", "if", "input", "model",
    "onFailure", "once", "prompt", "rewakeMessage", "rewakeSummary", "server", "shell", "statusMessage", "timeout",
    "tool", "type", "url",
];

/// What an event's matcher is tested against, where that is a short list.
fn values(event: Event) -> Option<&'static [&'static str]> {
    Some(match event {
        Event::SessionStart => &["startup", "resume", "clear", "compact", "fork"],
        Event::SessionEnd => &["clear", "resume", "logout", "prompt_input_exit", "other"],
        Event::Setup => &["init", "maintenance"],
        Event::PreCompact | Event::PostCompact => &["manual", "auto"],
        _ => return None,
    })
}

/// `elsewhere` are the keys of the other level, which `home` names.
fn keys(entry: &Entry<'_>, known: &[&str], elsewhere: &[&str], home: &str) {
    let is_remark =
        |key: &str| key.starts_with(['_', '$', '/']) || ["comment", "description", "id", "name"].contains(&key);
    for (key, value) in entry.members().unwrap_or_default() {
        if elsewhere.contains(&key) {
            value.warn(Code::UnknownKey, format!("it has no effect here, and belongs {home}"));
        } else if !known.contains(&key) && !is_remark(key) {
            let suggestion = spelling::suggestion(key, known.iter().copied());
            value.warn(Code::UnknownKey, format!("it is not a known key, and has no effect{suggestion}"));
        }
    }
}

fn tool_matcher(entry: &Entry<'_>, matcher: &Matcher, host_tools: &BTreeMap<String, HostTool>) {
    let tools = || tool_names().chain(["Task"]).chain(host_tools.keys().map(String::as_str));
    // Loading has reported these.
    let has_reported = !matcher.mistakes(host_tools).is_empty();
    let names = if let Form::Names(names) = &matcher.form { &names[..] } else { &[] };
    if matcher.text.split("mcp_").skip(1).any(|rest| rest.starts_with(char::is_alphanumeric))
        && !matcher.text.contains("mcp__")
    {
        entry.warn(Code::DeadMatcher, "a server's tools have two underscores in their names; write mcp__SERVER__TOOL");
    }
    // A regex is searched for, so it may be after any server's tool, unless it plainly means something else.
    let is_miscased = matcher
        .text
        .split(|c: char| !c.is_alphabetic())
        .any(|word| tools().any(|tool| tool.eq_ignore_ascii_case(word)));
    let is_for_commands = matcher.text.contains([' ', '/']) || matcher.text.contains(r"\.");
    let may_be_for_servers = matcher.text.contains("mcp") || (names.is_empty() && !is_for_commands && !is_miscased);
    if !has_reported && !may_be_for_servers && !tools().any(|tool| matcher.matches(tool)) {
        entry.warn(Code::DeadMatcher, format!("{:?} matches none of Claude Code's tools", matcher.text));
    }
}

fn matcher(entry: &Entry<'_>, event: Event, host_tools: &BTreeMap<String, HostTool>) -> Option<Matcher> {
    let matcher = Matcher::new(entry.text()?, event).ok()?;
    if event.matcher_field().is_none() && !matches!(matcher.text.trim(), "" | "*" | ".*") {
        entry.warn(Code::BroadMatcher, format!("{event} has no matcher, so this hook runs every time"));
    } else if event.is_about_a_tool() {
        tool_matcher(entry, &matcher, host_tools);
    } else if let Some(values) = values(event).filter(|all| !all.iter().any(|value| matcher.matches(value))) {
        entry.warn(
            Code::DeadMatcher,
            format!("{:?} matches no {event}; it is one of {}", matcher.text, values.join(", ")),
        );
    }
    Some(matcher)
}

fn condition(entry: &Entry<'_>, matcher: &Matcher) {
    let named = entry.text().and_then(|text| text.split('(').next()).unwrap_or_default().trim();
    let is_known = tool_names().any(|tool| tool == named);
    // Rules for Bash cover Monitor too.
    let is_matched = matcher.matches(named)
        || ["Bash", "Monitor"].contains(&named) && matcher.matches("Monitor")
        || named == "Monitor" && matcher.matches("Bash");
    if is_known && !is_matched {
        entry.error(Code::DeadMatcher, format!("it is about {named}, which the matcher {:?} leaves out", matcher.text));
    } else if let Some(meant) = spelling::nearest(named, tool_names())
        .filter(|_| !is_known && !entry.text().is_some_and(|text| text.contains('(')))
    {
        entry.warn(Code::DeadMatcher, format!("no tool is named {named}; did you mean {meant}?"));
    }
}

/// Lints the value of a `hooks` key. What cannot be read has been reported at load.
pub(crate) fn written(hooks: &Entry<'_>, host_tools: &BTreeMap<String, HostTool>) {
    for (name, groups) in hooks.members().unwrap_or_default() {
        let Ok(event) = name.parse::<Event>() else { continue };
        for group in groups.items().unwrap_or_default() {
            let matcher = group.get("matcher").and_then(|entry| matcher(&entry, event, host_tools)).unwrap_or_default();
            let Some(handlers) = group.get("hooks").and_then(|handlers| handlers.items()) else { continue };
            keys(&group, GROUP_KEYS, HANDLER_KEYS, "in a handler of \"hooks\"");
            for handler in handlers {
                keys(&handler, HANDLER_KEYS, &["matcher"], "beside \"hooks\"");
                handler.get("if").filter(|_| event.is_about_a_tool()).inspect(|entry| condition(entry, &matcher));
            }
        }
    }
}
