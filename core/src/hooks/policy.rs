//! The policy switches and the trust gate, which every hook of every event passes, and the settings that bound hooks.

use std::time::Duration;

use super::{AddressGuard, Background, Handler, Hook, hook};
use crate::settings::{Environment, Settings};
use crate::source::{Owner, Source, Standing, Trust};
use crate::wire::Event;
use agentcore_policy::UrlPattern;

const PROMPT_TIMEOUT: Duration = Duration::from_secs(30);
const AGENT_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_SESSION_END: Duration = Duration::from_secs(60);
const STOP_CAP: u64 = 8;

/// Policy's list binds every hook, and nothing widens it. Without one, the other files' lists bind all but policy's.
#[derive(Clone, Debug)]
struct Allowlist<T> {
    entries: Option<Vec<T>>,
    is_policys: bool,
}

impl<T> Allowlist<T> {
    fn load(settings: &Settings<'_>, key: &'static str, read: impl Fn(&str) -> T) -> Self {
        let is_policys = settings.managed(key).next().is_some();
        let mut lists =
            settings.heeded(key).filter(|(origin, _)| !is_policys || origin.owner == Owner::Policy).peekable();
        let entries =
            lists.peek().is_some().then(|| lists.flat_map(|(_, list)| list.expect_texts()).map(read).collect());
        Self { entries, is_policys }
    }

    fn admits(&self, owner: Owner, matches: impl Fn(&T) -> bool) -> bool {
        (owner == Owner::Policy && !self.is_policys) || self.entries.as_ref().is_none_or(|all| all.iter().any(matches))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct HookPolicy {
    trust: Trust,
    /// The workspace was approved once, and has changed since.
    is_consent_stale: bool,
    /// The widest circle whose `disableAllHooks` is true.
    disabled_by: Option<Owner>,
    /// The circle of a file that cannot be read and may set that, and why.
    held_by: Option<(Owner, String)>,
    managed_only: bool,
    plugin_only: bool,
    urls: Allowlist<UrlPattern>,
    variables: Allowlist<String>,
    pub addresses: AddressGuard,
    /// For a SessionEnd hook without a timeout, and for all of them.
    session_end: (Duration, Duration),
    /// How often in a row Stop hooks may continue a turn.
    pub stop_cap: Option<u64>,
}

/// Where policy has a hook on one of `events`, no other file's `env` may cut that short.
fn number(environment: &Environment, hooks: &[impl AsRef<Hook>], events: &[Event], variable: &str) -> Option<u64> {
    let is_policys =
        hooks.iter().map(AsRef::as_ref).any(|hook| hook.origin.owner == Owner::Policy && events.contains(&hook.event));
    environment.get(variable, if is_policys { Owner::Policy } else { Owner::User })?.trim().parse().ok()
}

fn session_end(
    environment: &Environment,
    hooks: &[impl AsRef<Hook>],
    runs: impl Fn(&Hook) -> bool,
) -> (Duration, Duration) {
    let set = number(environment, hooks, &[Event::SessionEnd], "CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS");
    if let Some(set) = set.and_then(|milliseconds| hook::timeout(milliseconds as f64 / 1000.0)) {
        return (set, set);
    }
    let default = Event::SessionEnd.facts().timeout;
    let counts = |hook: &&Hook| hook.event == Event::SessionEnd && hook.origin.source != Source::Plugin && runs(hook);
    let longest = hooks.iter().map(AsRef::as_ref).filter(counts).filter_map(|hook| hook.timeout).max();
    (default, longest.unwrap_or(default).clamp(default, LONGEST_SESSION_END))
}

impl HookPolicy {
    pub fn load(
        settings: &Settings<'_>,
        environment: &Environment,
        hooks: &[impl AsRef<Hook>],
        is_consent_stale: bool,
    ) -> Self {
        // Within a circle the highest file wins. A narrower circle cannot undo a wider one.
        let is_disabled_by = |owners: &[Owner]| {
            let mut values = settings.heeded("disableAllHooks").filter(|(origin, _)| owners.contains(&origin.owner));
            values.next_back().and_then(|(_, entry)| entry.expect_bool()) == Some(true)
        };
        let circles = [&[Owner::Policy][..], &[Owner::User, Owner::Host], &[Owner::Workspace]];
        let mut policy = Self {
            trust: settings.trust,
            is_consent_stale,
            disabled_by: circles.into_iter().find(|owners| is_disabled_by(owners)).map(|owners| owners[0]),
            held_by: settings.lost_switch.as_ref().map(|(owner, fault)| (*owner, fault.to_string())),
            managed_only: settings.lock("allowManagedHooksOnly"),
            plugin_only: settings.is_plugin_only("hooks"),
            urls: Allowlist::load(settings, "allowedHttpHookUrls", UrlPattern::new),
            variables: Allowlist::load(settings, "httpHookAllowedEnvVars", str::to_owned),
            addresses: AddressGuard::load(settings),
            session_end: Default::default(),
            stop_cap: Some(
                number(environment, hooks, &[Event::Stop, Event::SubagentStop], "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP")
                    .unwrap_or(STOP_CAP),
            )
            .filter(|&cap| cap > 0),
        };
        policy.session_end = session_end(environment, hooks, |hook| policy.standing(hook).is_active());
        policy
    }

    pub fn standing(&self, hook: &Hook) -> Standing {
        let owner = hook.origin.owner;
        if hook.is_callback() {
            return Standing::Active;
        }
        let is_within = |circle| match circle {
            Owner::Policy => true,
            Owner::User | Owner::Host => owner != Owner::Policy,
            Owner::Workspace => owner == Owner::Workspace,
        };
        let is_from_plugin = hook.bundle.as_ref().is_some_and(|bundle| bundle.data.is_some());
        let is_bundled = owner == Owner::Host && hook.origin.source == Source::Skill;
        if self.disabled_by.is_some_and(is_within) {
            Standing::Disabled("disableAllHooks is set".into())
        } else if self.managed_only && owner != Owner::Policy {
            Standing::Disabled("policy sets allowManagedHooksOnly".into())
        } else if self.plugin_only && owner != Owner::Policy && !is_from_plugin && !is_bundled {
            Standing::Disabled("policy sets strictPluginOnlyCustomization".into())
        } else if !self.trust.admits(owner) {
            self.trust.hold()
        } else if let Some((_, cause)) = self.held_by.as_ref().filter(|(by, _)| owner != Owner::Host && is_within(*by))
        {
            Standing::Held(cause.clone())
        } else {
            match &hook.handler {
                Handler::Malformed(cause) => Standing::Invalid(cause.clone()),
                Handler::Http(http) if !self.urls.admits(owner, |pattern| pattern.matches(&http.url)) => {
                    Standing::Invalid("allowedHttpHookUrls does not list its URL".into())
                }
                _ => Standing::Active,
            }
        }
    }

    /// Whether a guard that is held turns allow into ask.
    pub(super) fn held_guards_ask(&self) -> bool {
        self.trust == Trust::Untrusted || self.is_consent_stale
    }

    /// Whether an http hook's headers may read this variable.
    pub fn shares(&self, variable: &str, hook: &Hook) -> bool {
        self.variables.admits(hook.origin.owner, |name| name == variable)
    }

    pub fn timeout(&self, hook: &Hook) -> Duration {
        let (own, (default, budget)) = (hook.timeout, self.session_end);
        match (&hook.handler, hook.background()) {
            (_, Some(Background::Quiet)) => own.unwrap_or(crate::limits::FOR_EVER),
            (Handler::Model(model), _) => own.unwrap_or(if model.is_agent { AGENT_TIMEOUT } else { PROMPT_TIMEOUT }),
            (Handler::Callback(_), _) if hook.event == Event::SessionEnd => {
                own.unwrap_or(default).min(LONGEST_SESSION_END.max(budget))
            }
            _ if hook.event == Event::SessionEnd => own.unwrap_or(default).min(budget),
            _ => own.unwrap_or(hook.event.facts().timeout),
        }
    }
}
