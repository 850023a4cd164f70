//! How a call or an event was decided: by which rules and hooks.

use agentcore::{Behavior, CommandPart, Decision, Failure, Outcome, TraceEntry, TraceKind, hide_credentials};
use serde::Serialize;
use serde_json::json;

use super::results::asides;
use super::{Places, cut, note, summary};
use crate::progress::HookRun;
use crate::terminal::{BAD, DOUBTFUL, FAINT, GOOD, PLAIN, Text};

const PART_CHARS: usize = 60;
const PRINTED_LINES: usize = 5;

/// A decision, with what led to it.
#[derive(Serialize)]
pub struct Account {
    #[serde(flatten)]
    pub decision: Decision,
    pub command_parts: Vec<CommandPart>,
    pub hook_runs: Vec<HookRun>,
    #[serde(skip)]
    pub runs_hooks: bool,
    #[serde(skip)]
    pub is_rewritten: bool,
}

fn verdict(behavior: Behavior) -> Text {
    let style = match behavior {
        Behavior::Allow => GOOD,
        Behavior::Ask | Behavior::Defer => DOUBTFUL,
        Behavior::Deny => BAD,
    };
    Text::styled(style, behavior.to_string())
}

fn headline(verdict: Text, reason: &Option<String>, places: &Places) -> Text {
    let mut lines = reason.iter().flat_map(|reason| reason.lines()).map(|line| Text::from(places.tidy(line)));
    let first = lines.next().into_iter().fold(verdict, |verdict, line| verdict.and(": ").and(line));
    Text::lines([first].into_iter().chain(lines.map(Text::indented)))
}

fn rule(entry: &TraceEntry, places: &Places) -> Text {
    let behavior = entry.behavior.map(|behavior| behavior.to_string()).unwrap_or_default();
    Text::from(format!("{behavior} rule {}  ", summary(&entry.text))).and(places.of(
        entry.source,
        &entry.file,
        entry.line,
    ))
}

/// A row for each rule that matches it, the strictest first.
fn part_rows(part: &CommandPart, places: &Places) -> Vec<Vec<Text>> {
    let mut rules: Vec<_> = part.trace.iter().collect();
    rules.sort_by_key(|entry| std::cmp::Reverse(entry.behavior));
    let is_by_rule = rules.first().is_some_and(|entry| entry.behavior == part.behavior);
    let cause = (!is_by_rule).then(|| match (&part.reason, part.behavior) {
        (Some(reason), _) => places.tidy(&reason.replace(&format!("`{}`", part.text), "it")).into(),
        (None, Some(_)) => "it needs no rule".into(),
        (None, None) => "another part starts it".into(),
    });
    let mut front = Some([part.behavior.map_or_else(Text::default, verdict), cut(&part.text, PART_CHARS).into()]);
    let causes = cause.into_iter().chain(rules.into_iter().map(|entry| rule(entry, places)));
    causes.map(|cause| front.take().unwrap_or_default().into_iter().chain([cause]).collect()).collect()
}

fn printed(run: &HookRun) -> impl Iterator<Item = Text> {
    [("stdout", &run.stdout), ("stderr", &run.stderr)].into_iter().flat_map(|(stream, text)| {
        let more = text.trim().lines().count().checked_sub(PRINTED_LINES + 1).map(|_| "…".to_owned());
        let lines = text.trim().lines().take(PRINTED_LINES).map(|line| cut(line, 300)).chain(more);
        lines.map(move |line| Text::styled(FAINT, format!("{stream}: ")).and(line))
    })
}

fn is_of(failure: &Failure, entry: &TraceEntry) -> bool {
    entry.kind == TraceKind::Hook
        && (&failure.hook, &failure.file, failure.line) == (&entry.text, &entry.file, entry.line)
}

/// Without `runs`, none was started.
fn hooks(decision: &Decision, runs: Option<&[HookRun]>, places: &Places) -> Text {
    let mut left: Vec<_> = runs.unwrap_or_default().iter().collect();
    let hook = |entry: &TraceEntry| {
        let run = left.iter().position(|run| run.hook == entry.text).map(|at| left.remove(at));
        let failure = decision.failures.iter().find(|failure| is_of(failure, entry));
        let answer = match (entry.behavior, failure, runs.is_some()) {
            (Some(behavior), ..) => verdict(behavior),
            (None, Some(_), _) => Text::styled(BAD, if run.is_some() { "failed" } else { "cannot run" }),
            (None, None, true) => Text::styled(PLAIN, if run.is_some() { "no opinion" } else { "in the background" }),
            (None, None, false) => Text::styled(PLAIN, "would run"),
        };
        let time = run.map(|run| format!(" in {} ms", run.milliseconds)).unwrap_or_default();
        let title = answer.and(format!("{time}  {}  ", summary(&entry.text))).and(places.of(
            entry.source,
            &entry.file,
            entry.line,
        ));
        let details = failure
            .map(|failure| places.tidy(&failure.message).into())
            .into_iter()
            .chain(run.into_iter().flat_map(printed));
        Text::lines([title].into_iter().chain(details.map(Text::indented)))
    };
    Text::lines(decision.trace.iter().filter(|entry| entry.kind == TraceKind::Hook).map(hook))
}

/// What a hook's author may not expect.
fn hint(Account { decision, hook_runs, runs_hooks, .. }: &Account) -> Option<&'static str> {
    let mut hooks = decision.trace.iter().filter(|entry| entry.kind == TraceKind::Hook);
    match decision.behavior {
        Behavior::Deny => None,
        _ if !runs_hooks => hooks
            .any(|entry| !decision.failures.iter().any(|failure| is_of(failure, entry)))
            .then_some("no hook was run, and one may decide otherwise; `agentcore authorize` runs them"),
        _ => (decision.failures.iter().any(|failure| hook_runs.iter().any(|run| run.hook == failure.hook)))
            .then_some("a hook that fails denies nothing; to deny, it exits with 2 and gives its reason on stderr"),
    }
}

pub fn decision(account: &Account, caveats: Text, places: &Places) -> Text {
    let Account { decision, command_parts: parts, hook_runs, runs_hooks, is_rewritten } = account;
    let hooks = hooks(decision, runs_hooks.then_some(hook_runs), places);
    let rewritten = is_rewritten.then(|| hide_credentials(&json!(decision.input).to_string()).into());
    let notes = hint(account).map(note).into_iter().chain((!caveats.is_empty()).then_some(caveats));
    let is_shown = |entry: &TraceEntry| parts.iter().any(|part| part.trace.contains(entry));
    let rules = decision.trace.iter().filter(|entry| entry.kind == TraceKind::Rule && !is_shown(entry));
    let suggested = decision.suggestions.iter().flat_map(|update| update.rules.iter().flatten());
    let is_untraced = |failure: &&Failure| !decision.trace.iter().any(|entry| is_of(failure, entry));
    let failures: Vec<_> = decision.failures.iter().filter(is_untraced).cloned().collect();
    Text::paragraphs([
        headline(verdict(decision.behavior), &decision.reason, places),
        Text::section("Rewritten to", rewritten.unwrap_or_default()),
        Text::section("Parts", Text::table(parts.iter().flat_map(|part| part_rows(part, places)))),
        Text::section("Rules", Text::lines(rules.map(|entry| rule(entry, places)))),
        Text::section("Hooks", if hooks.is_empty() { "none matches this call".into() } else { hooks }),
        Text::section(
            "To always allow it",
            Text::lines(suggested.map(|rule| hide_credentials(&rule.to_string()).into())),
        ),
        asides(&decision.context, &decision.messages, &failures, places),
        Text::lines(notes),
    ])
}

pub fn outcome(outcome: &Outcome, runs: &[HookRun], places: &Places) -> Text {
    let verdict = match outcome.permission {
        _ if outcome.stopped => Text::styled(BAD, "stopped"),
        _ if outcome.blocked => Text::styled(BAD, "blocked"),
        permission => permission.map_or_else(|| Text::styled(GOOD, "ok"), verdict),
    };
    let hook = |run: &HookRun| {
        let title = Text::from(format!("ran in {} ms  {}", run.milliseconds, summary(&run.hook)));
        Text::lines([title].into_iter().chain(printed(run).map(Text::indented)))
    };
    Text::paragraphs([
        headline(verdict, &outcome.reason, places),
        Text::section("Hooks", Text::lines(runs.iter().map(hook))),
        Text::lines(outcome.values.iter().map(|(key, value)| format!("{key}: {value}").into())),
        asides(&outcome.context, &outcome.messages, &outcome.failures, places),
    ])
}
