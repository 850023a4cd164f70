//! The rules and directories that PermissionRequest hooks gave a session. They hold only while those hooks may run, so
//! that a saved session brings none back under less trust or stricter policy.

use crate::session::Context;
use crate::session::state::{HookGrant, State};
use crate::wire::{Behavior, Event, PermissionUpdate};
use crate::workspace::Snapshot;

impl State {
    pub(in crate::session) fn is_withdrawn(&self, granted: &str, snapshot: &Snapshot) -> bool {
        let may_run = |digest: &String| {
            let mut asked = snapshot.all_hooks().filter(|hook| hook.event == Event::PermissionRequest);
            asked.any(|hook| snapshot.hook_policy.standing(hook).is_active() && hook.digest() == digest)
        };
        self.hook_grants.iter().any(|grant| grant.granted == granted && !grant.hooks.iter().all(may_run))
    }
}

impl Context {
    pub(in crate::session) fn note_hook_grants(&self, updates: &[PermissionUpdate], tool: &str) {
        let asked = self.view.select(Event::PermissionRequest, tool, || None);
        let asked = asked.iter().filter(|selected| selected.excuse.is_none() && !selected.hook.is_callback());
        let hooks: Vec<_> = asked.map(|selected| selected.hook.digest().clone()).collect();
        let allowing = updates.iter().filter(|update| update.behavior == Some(Behavior::Allow));
        let rules = allowing.flat_map(|update| update.rules.iter().flatten()).map(ToString::to_string);
        let directories = updates.iter().flat_map(|update| update.directories.iter().flatten());
        let directories =
            directories.map(|path| self.view.workspace.layout.directory(path).to_string_lossy().into_owned());
        let grants: Vec<_> =
            rules.chain(directories).map(|granted| HookGrant { granted, hooks: hooks.clone() }).collect();
        if !grants.is_empty() && !hooks.is_empty() {
            self.session.root().change(|live| live.state.hook_grants.extend(grants));
        }
    }
}
