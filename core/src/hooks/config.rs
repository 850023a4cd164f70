//! Reads the `hooks` value that settings, plugins and skills share. A bad entry costs only itself.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::handler::{Handler, flag};
use super::hook::{self, Hook};
use super::matcher::Matcher;
use super::slips::Slip;
use super::{OnFailure, script};
use crate::bundle::Bundle;
use crate::diagnostic::{Code, Place};
use crate::document::Entry;
use crate::limits;
use crate::source::{Origin, Source};
use crate::spelling;
use crate::wire::Event;
use agentcore_policy::{Anchors, Condition, HostTool};

/// From here on, a timeout was more likely meant in milliseconds.
const SUSPICIOUS_SECONDS: f64 = 1000.0;

pub(crate) struct Reader<'a> {
    pub origin: &'a Origin,
    pub bundle: Option<&'a Arc<Bundle>>,
    pub anchors: &'a Anchors,
    /// What a single leading `/` means in an `if`.
    pub rule_root: &'a Path,
    /// A matcher may name one of these.
    pub host_tools: &'a BTreeMap<String, HostTool>,
}

/// Counted before any is made, since each gets a copy of its group's matcher.
fn is_within_limits(values: &[Entry<'_>]) -> bool {
    let groups = values.iter().filter_map(Entry::members).flatten().flat_map(|(_, groups)| groups.one_or_many());
    let (count, bytes) = groups.fold((0, 0), |(count, bytes), group| {
        let handlers = group.get("hooks").map_or(1, |hooks| hooks.one_or_many().len().max(1));
        (count + handlers, bytes + handlers * group.get("matcher").and_then(|own| own.text()).map_or(0, str::len))
    });
    count <= limits::FILE_HOOKS && bytes <= limits::FILE_MATCHER_BYTES
}

impl Reader<'_> {
    /// `values` are all those of one file, which may repeat the key.
    pub fn read(&self, values: &[Entry<'_>]) -> Vec<Hook> {
        if is_within_limits(values) {
            return values.iter().flat_map(|hooks| self.events(hooks)).collect();
        }
        let cause = "there are too many hooks, or their matchers are too long";
        values[0].error(Code::InvalidHook, format!("{cause}, so none is registered"));
        values.iter().map(|hooks| self.misplaced(hooks, cause)).find(|guards| !guards.is_empty()).unwrap_or_default()
    }

    fn events(&self, hooks: &Entry<'_>) -> Vec<Hook> {
        let Some(events) = hooks.members() else {
            hooks.error(Code::InvalidHook, "\"hooks\" must be an object whose keys are events");
            return self.misplaced(hooks, "\"hooks\" is not an object");
        };
        let mut found = Vec::new();
        for (name, groups) in events {
            let Ok(event) = name.parse::<Event>() else {
                let suggestion = spelling::suggestion(name, Event::ALL.iter().map(|event| event.name()));
                groups.error(Code::UnknownEvent, format!("it is not a hook event, so its hooks never run{suggestion}"));
                continue;
            };
            match groups.expect_items() {
                Some(groups) => found.extend(groups.iter().flat_map(|group| self.group(event, group))),
                None => found.push(self.malformed(event, Matcher::default(), groups.place(), "it is not a list")),
            }
        }
        found
    }

    /// Stands in for the guards that a value of the wrong shape seems to hold.
    fn misplaced(&self, entry: &Entry<'_>, cause: &str) -> Vec<Hook> {
        let text = entry.to_value().to_string();
        let guards = Event::ALL.iter().filter(|event| event.is_guard() && text.contains(event.name()));
        guards.map(|&event| self.malformed(event, Matcher::default(), entry.place(), cause)).collect()
    }

    /// Stands in for whatever guard a file that cannot be read may hold.
    pub fn unreadable(&self, place: Place, cause: &str) -> Hook {
        self.malformed(Event::PreToolUse, Matcher::default(), place, cause)
    }

    fn malformed(&self, event: Event, matcher: Matcher, place: Place, cause: &str) -> Hook {
        Hook::new(event, matcher, Handler::Malformed(cause.to_owned()), self.origin.at(place))
    }

    fn group(&self, event: Event, group: &Entry<'_>) -> Vec<Hook> {
        let broken = |code, matcher, entry: &Entry<'_>, cause: &str| {
            entry.error(code, cause);
            vec![self.malformed(event, matcher, entry.place(), cause)]
        };
        let (mut matcher, mut slips) = (Matcher::default(), Arc::<[Slip]>::default());
        if let Some(entry) = group.get("matcher") {
            matcher = match entry
                .text()
                .ok_or_else(|| "must be text".to_owned())
                .and_then(|text| Matcher::new(text, event))
            {
                Ok(matcher) => matcher,
                Err(cause) => return broken(Code::InvalidMatcher, matcher, &entry, &cause),
            };
            if event.is_about_a_tool() {
                slips = matcher.slips(self.host_tools, self.rule_root, self.anchors).into();
                slips.iter().for_each(|slip| entry.error(Code::DeadMatcher, &slip.cause));
            }
            if let Some(prefix) = matcher.meant_prefix() {
                entry.warn(
                    Code::BroadMatcher,
                    format!("it is a regex, and matches other servers too; write \"{prefix}.*\""),
                );
            }
        }
        let (handlers, units_per_second) = match (group.get("hooks").map(|hooks| hooks.items()), group.get("config")) {
            (Some(Some(handlers)), _) => (handlers, 1.0),
            (None, Some(config)) => {
                config.warn(
                    Code::InvalidHook,
                    "Claude Code does not read \"config\"; use a \"hooks\" list, with the timeout in seconds",
                );
                (vec![config], 1000.0)
            }
            _ => return broken(Code::InvalidHook, matcher, group, "a group needs a \"hooks\" list of handlers"),
        };
        let hooks = handlers.iter().map(|entry| {
            let mut hook = self.handler(event, &matcher, entry, units_per_second).unwrap_or_else(|cause| {
                entry.error(Code::InvalidHook, &cause);
                self.malformed(event, matcher.clone(), entry.place(), &cause)
            });
            hook.slips = if event.is_guard() { slips.clone() } else { Arc::default() };
            // A malformed one fails as it would have, if it could ever have run.
            if event.is_about_a_tool() || entry.get("if").is_none() {
                hook.on_failure = on_failure(entry, &hook);
            }
            hook
        });
        hooks.collect()
    }

    fn handler(
        &self,
        event: Event,
        matcher: &Matcher,
        entry: &Entry<'_>,
        units_per_second: f64,
    ) -> Result<Hook, String> {
        let handler = Handler::read(entry, event)?;
        let mut hook = Hook::new(event, matcher.clone(), handler, self.origin.at(entry.place()));
        hook.status_message = entry.get("statusMessage").and_then(|message| message.spelled());
        hook.bundle = self.bundle.cloned();
        hook.runs_once = self.origin.source == Source::Skill && flag(entry, "once");
        hook.definition = entry.to_value();
        if let Some(definition) = hook.definition.as_object_mut() {
            definition.retain(|key, _| key != "timeout" && key != "statusMessage");
        }
        hook.timeout = entry.get("timeout").and_then(|entry| timeout(&entry, units_per_second));
        if let Some(cause) = self.bundle.and_then(|bundle| bundle.lacks(&hook.definition.to_string())) {
            entry.error(Code::UnsetOption, &cause);
            return Ok(self.malformed(event, matcher.clone(), entry.place(), &cause));
        }
        script::report(&hook, &entry.get("command").unwrap_or(entry.clone()), self.anchors);
        if let Some(entry) = entry.get("if") {
            if !event.is_about_a_tool() {
                return Err(format!("a handler with \"if\" never runs on {event}"));
            }
            let condition = entry
                .text()
                .ok_or_else(|| "must be text".to_owned())
                .and_then(|text| Condition::parse(text, self.rule_root, self.anchors));
            hook.condition = condition
                .inspect_err(|cause| entry.warn(Code::InvalidRule, format!("{cause}; the hook runs without it")))
                .ok();
            hook.has_broken_condition = hook.condition.is_none();
        }
        Ok(hook)
    }
}

fn on_failure(entry: &Entry<'_>, hook: &Hook) -> Option<OnFailure> {
    let stated = entry.get("onFailure").map(|entry| {
        serde_json::from_value(entry.to_value()).unwrap_or_else(|error| {
            entry.warn(Code::InvalidValue, format!("{error}; it counts as block"));
            OnFailure::Block
        })
    });
    let is_async = entry.get("command").is_some() && (flag(entry, "async") || flag(entry, "asyncRewake"));
    match &hook.handler {
        Handler::Malformed(_) if is_async => Some(OnFailure::Continue),
        // PowerShell stands in for the shell that the guard was probably written for.
        Handler::Command(own) if hook.event.is_guard() && own.args.is_none() && !crate::platform::has_posix_shell() => {
            stated.or(Some(OnFailure::Block))
        }
        _ => stated,
    }
}

fn timeout(entry: &Entry<'_>, units_per_second: f64) -> Option<std::time::Duration> {
    let seconds = entry.expect_number()? / units_per_second;
    if seconds >= SUSPICIOUS_SECONDS {
        entry.warn(Code::TimeoutUnit, format!("it is in seconds, so this is {:.0} minutes", seconds / 60.0));
    } else if seconds <= 0.0 {
        entry.warn(Code::InvalidValue, "it must be above zero; the default applies");
    }
    hook::timeout(seconds)
}
