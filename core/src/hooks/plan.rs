//! Which handlers an event selects: policy, trust, matcher, `if`, then duplicates.

use std::collections::HashMap;
use std::sync::Arc;

use super::matcher::Form;
use super::slips::Slip;
use super::{Ending, Hook, HookPolicy};
use crate::source::{Owner, Source, Standing};
use crate::wire::Event;
use agentcore_policy::tools::canonical_tool;
use agentcore_policy::{Coverage, Lowered};

#[derive(Debug)]
struct EventHooks {
    event: Event,
    hooks: Vec<Arc<Hook>>,
    /// Hooks with exact names are looked up, so that those for other tools cost nothing.
    by_name: HashMap<String, Vec<usize>>,
    unnamed: Vec<usize>,
}

/// Hooks by event, each in listing order.
#[derive(Debug, Default)]
pub(crate) struct HookTable(Vec<EventHooks>);

impl HookTable {
    pub fn new(hooks: impl IntoIterator<Item = Arc<Hook>>) -> Self {
        let mut events: Vec<EventHooks> = Vec::new();
        for hook in hooks {
            let slot = events.iter().position(|own| own.event == hook.event).unwrap_or_else(|| {
                events.push(EventHooks {
                    event: hook.event,
                    hooks: Vec::new(),
                    by_name: HashMap::new(),
                    unnamed: Vec::new(),
                });
                events.len() - 1
            });
            let own = &mut events[slot];
            match &hook.matcher.form {
                Form::Names(names) if hook.slips.is_empty() => {
                    names.iter().for_each(|name| own.by_name.entry(name.clone()).or_default().push(own.hooks.len()))
                }
                _ => own.unnamed.push(own.hooks.len()),
            }
            own.hooks.push(hook);
        }
        Self(events)
    }

    pub fn of(&self, event: Event) -> &[Arc<Hook>] {
        self.0.iter().find(|own| own.event == event).map_or(&[], |own| &own.hooks)
    }

    /// Without `names`, every hook of the event.
    fn visit(&self, event: Event, names: &[&str], mut visit: impl FnMut(&Arc<Hook>)) {
        let Some(own) = self.0.iter().find(|own| own.event == event) else { return };
        if own.hooks.len() <= 8 || names.is_empty() {
            return own.hooks.iter().for_each(visit);
        }
        let named = names.iter().filter_map(|&name| own.by_name.get(name)).flatten();
        let mut found: Vec<_> = named.chain(&own.unnamed).copied().collect();
        found.sort_unstable();
        found.dedup();
        found.into_iter().for_each(|at| visit(&own.hooks[at]));
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Selected {
    pub hook: Arc<Hook>,
    /// It was written for this very call. If not, its deny counts and its allow does not.
    pub may_allow: bool,
    /// It may replace the input or output. A hook for `Bash` may not do so for a `Monitor` call.
    pub may_rewrite: bool,
    /// How it ends, if it is not going to run.
    pub excuse: Option<Box<Ending>>,
}

impl Selected {
    /// Returns whether both would do the same, even if one was loaded later. Only a callback itself is the same callback.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let is_reloaded = || !self.hook.is_callback() && self.hook.digest() == other.hook.digest();
        self.excuse.is_some() == other.excuse.is_some() && (Arc::ptr_eq(&self.hook, &other.hook) || is_reloaded())
    }
}

/// `subject` is the value of the event's matcher field. `call` is asked for only if a matching hook has an `if`; while
/// it gives none, such a hook is selected. `aliases` are the host's own names for the tool.
pub(crate) fn select<'a>(
    tables: &[&HookTable],
    policy: &HookPolicy,
    event: Event,
    subject: &str,
    aliases: &[&str],
    call: impl Fn() -> Option<&'a Lowered<'a>>,
) -> Vec<Selected> {
    let subject = match event {
        Event::FileChanged => subject.rsplit(std::path::is_separator).next().unwrap_or(subject),
        _ if event.is_about_a_tool() => canonical_tool(subject),
        _ => subject,
    };
    let names: &[&str] = match event {
        Event::PreModelSwitch | Event::PostModelSwitch => &Vec::from_iter(canonical_model(subject)),
        _ if subject == "Monitor" && event.is_about_a_tool() => &[subject, "Bash"],
        _ if subject == "Agent" && event.is_about_a_tool() => &[subject, "Task"],
        _ => &[subject],
    };
    let own_names = if event.is_about_a_tool() { 1 } else { names.len() };
    let names = if aliases.is_empty() { names } else { &[names, aliases].concat() };
    let mut selected: Vec<Selected> = Vec::new();
    let mut consider = |hook: &Arc<Hook>| {
        let matched = names.iter().position(|name| hook.matcher.matches(name));
        let is_meant = |slip: &&Slip| {
            let meant = slip.meant.as_ref().filter(|meant| meant.names_tool(subject));
            meant.is_some_and(|meant| call().is_none_or(|call| meant.coverage(call) != Coverage::Nothing))
        };
        let slip = hook.slips.iter().filter(|_| matched.is_none()).find(is_meant);
        // A model of unknown name may be any, so every hook hears of it.
        if matched.is_none() && slip.is_none() && !names.is_empty() {
            return;
        }
        let excuse = match policy.standing(hook) {
            Standing::Disabled(_) | Standing::Shadowed(_) => return,
            Standing::Held(cause) => Some(Ending::Held { cause, asks: policy.held_guards_ask() }),
            Standing::Invalid(cause) => Some(Ending::Failed(format!("it was skipped at load: {cause}"))),
            Standing::Active => slip.map(|slip| {
                Ending::Failed(format!(
                    "its matcher {:?} seems meant for this call, and misses it: {}",
                    hook.matcher.text, slip.cause
                ))
            }),
        };
        let coverage = hook.condition.as_ref().and_then(|condition| Some(condition.coverage(call()?)));
        if coverage == Some(Coverage::Nothing) {
            return;
        }
        let may_allow = matched.map_or_else(|| hook.matcher.matches(subject), |position| position < own_names)
            && !hook.has_broken_condition
            && coverage != Some(Coverage::Some)
            && hook.matcher.is_meant_for(subject);
        let this = Selected {
            hook: hook.clone(),
            may_allow,
            may_rewrite: subject != "Monitor" || matched != Some(1),
            excuse: excuse.map(Box::new),
        };
        match selected.iter().position(|earlier| is_same_handler(&earlier.hook, hook)) {
            Some(at)
                if this.excuse.is_none() && (hook.origin.owner == Owner::Policy || selected[at].excuse.is_some()) =>
            {
                selected[at] = this
            }
            Some(_) => {}
            None => selected.push(this),
        }
    };
    tables.iter().for_each(|table| table.visit(event, names, &mut consider));
    selected
}

/// `claude-opus-5` for a provider's `us.anthropic.claude-opus-5-20260101-v1:0` or for `claude-opus-5[1m]`.
fn canonical_model(name: &str) -> Option<&str> {
    let name = name[name.find("claude-")?..].split(['[', '@', ':']).next()?;
    let is_suffix = |part: &str| {
        let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        part == "latest" || (part.len() == 8 && digits(part)) || part.strip_prefix('v').is_some_and(digits)
    };
    std::iter::successors(Some(name), |name| Some(name.rsplit_once('-').filter(|(_, last)| is_suffix(last))?.0)).last()
}

/// The same handler in several settings files runs once. A plugin's or skill's copy has its own folder, so it stays.
fn is_same_handler(earlier: &Hook, later: &Hook) -> bool {
    let is_from_settings = |hook: &Hook| {
        !hook.definition.is_null() && !matches!(hook.origin.source, Source::Plugin | Source::Skill | Source::Agent)
    };
    is_from_settings(later)
        && is_from_settings(earlier)
        && earlier.label == later.label
        && earlier.definition == later.definition
}
