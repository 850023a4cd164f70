//! The policy switches and the trust gate, which every hook of every event passes.

use super::{Handler, Hook};
use crate::settings::Settings;
use crate::source::{Owner, Source, Standing, Trust};

#[derive(Clone, Debug)]
pub(crate) struct HookPolicy {
    trust: Trust,
    /// A guard that is held turns allow into ask.
    pub held_guards_ask: bool,
    /// The widest circle whose `disableAllHooks` is true.
    disabled_by: Option<Owner>,
    managed_only: bool,
    plugin_only: bool,
}

impl HookPolicy {
    /// `is_consent_stale`: the workspace was approved once, and has changed since.
    pub fn load(settings: &Settings<'_>, is_consent_stale: bool) -> Self {
        // Within a circle the highest file wins. A narrower circle cannot undo a wider one.
        let is_disabled_by = |owners: &[Owner]| {
            let mut values = settings.heeded("disableAllHooks").filter(|(origin, _)| owners.contains(&origin.owner));
            values.next_back().and_then(|(_, entry)| entry.expect_bool()) == Some(true)
        };
        let circles = [&[Owner::Policy][..], &[Owner::User, Owner::Host], &[Owner::Workspace]];
        Self {
            trust: settings.trust,
            held_guards_ask: settings.trust == Trust::Untrusted || is_consent_stale,
            disabled_by: circles.into_iter().find(|owners| is_disabled_by(owners)).map(|owners| owners[0]),
            managed_only: settings.lock("allowManagedHooksOnly"),
            plugin_only: settings.is_plugin_only("hooks"),
        }
    }

    pub fn standing(&self, hook: &Hook) -> Standing {
        let owner = hook.origin.owner;
        if hook.is_callback() {
            return Standing::Active;
        }
        let is_switched_off = self.disabled_by.is_some_and(|by| match by {
            Owner::Policy => true,
            Owner::User | Owner::Host => owner != Owner::Policy,
            Owner::Workspace => owner == Owner::Workspace,
        });
        let is_from_plugin =
            hook.origin.source == Source::Plugin || hook.bundle.as_ref().is_some_and(|bundle| bundle.data.is_some());
        if is_switched_off {
            Standing::Disabled("disableAllHooks is set".into())
        } else if self.managed_only && owner != Owner::Policy {
            Standing::Disabled("policy sets allowManagedHooksOnly".into())
        } else if self.plugin_only && owner != Owner::Policy && !is_from_plugin {
            Standing::Disabled("policy sets strictPluginOnlyCustomization".into())
        } else if !self.trust.admits(owner) {
            self.trust.hold()
        } else if let Handler::Malformed(cause) = &hook.handler {
            Standing::Invalid(cause.clone())
        } else {
            Standing::Active
        }
    }
}
