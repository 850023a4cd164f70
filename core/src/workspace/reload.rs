//! Swaps the snapshot: wholly at the host's word, or for one edit that the watcher saw.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::consent::ConsentStore;
use super::snapshot::{self, Consent, Permissions, Snapshot};
use super::{Current, Shared, WorkspaceOptions, loosening, review};
use crate::runtime::lock;
use crate::settings::{Layout, Reread};
use crate::source::Owner;
use crate::wire::{Notice, NoticeKind};
use crate::{Error, Result, Trust};

/// Everything, as it is on disk now.
pub(super) fn load(
    options: &WorkspaceOptions,
    layout: &Layout,
    previous: Option<&Snapshot>,
    approved: Option<&str>,
    store: &ConsentStore,
) -> Result<(Snapshot, Permissions)> {
    let load = |consent| snapshot::load(options, layout, previous, Reread::Everything, consent);
    if options.follows_consent() {
        return store.load(load);
    }
    let Some(approved) = approved else { return load(Consent::Level(options.trust)) };
    let (snapshot, permissions) = load(Consent::Reviewed)?;
    if review::review(&snapshot, &permissions).digest == approved {
        Ok((snapshot, permissions))
    } else {
        load(Consent::Stale)
    }
}

impl Current {
    /// The digest to hold after a change that the user made, or that takes nothing more from them.
    pub(super) fn approved_after(&self, snapshot: &Snapshot, permissions: &Permissions) -> Option<String> {
        (self.snapshot.consent == Consent::Reviewed)
            .then(|| review::review(snapshot, permissions).digest)
            .or(self.approved.clone())
    }
}

impl Shared {
    fn publish(&self, (snapshot, permissions): (Snapshot, Permissions), also: impl FnOnce(&mut Current)) {
        let snapshot = Arc::new(snapshot);
        self.change(|current| {
            (current.snapshot, current.permissions) = (snapshot.clone(), Arc::new(permissions));
            also(current);
        });
        self.pool.retain(&snapshot.servers, &snapshot.environment);
        self.watch_linked_skills(&snapshot);
    }

    pub(super) fn reload(&self, approved: Option<&str>) -> Result<()> {
        let writing = self.writing.with(|writing| writing.clone());
        let _writing = lock(&writing);
        let current = self.current();
        let (previous, mut digest) = (Some(&*current.snapshot), approved.or(current.approved.as_deref()));
        let mismatch = || Error::refused("the workspace is not what that digest describes, so nothing was reloaded");
        // With the option `consent`, an approval is a yes to store.
        if let Some(digest) = digest.take_if(|_| self.options.follows_consent()) {
            let (snapshot, permissions) =
                snapshot::load(&self.options, &self.layout, previous, Reread::Everything, Consent::Reviewed)?;
            if review::review(&snapshot, &permissions).digest != digest {
                return Err(mismatch());
            }
            self.store_consent(digest, true)?;
        }
        let loaded = load(&self.options, &self.layout, previous, digest, &self.consent)?;
        if approved.is_some() && loaded.0.trust != Trust::Trusted {
            return Err(mismatch());
        }
        self.publish(loaded, |current| {
            (current.approved, current.saved, current.blocked) = (digest.map(str::to_owned), Vec::new(), Vec::new())
        });
        Ok(())
    }

    pub fn keep_out(&self, file: &Path) -> Notice {
        self.change(|current| {
            current.blocked.retain(|own| own != file);
            current.blocked.push(file.to_owned());
        });
        Notice::new(NoticeKind::Held, file.to_string_lossy())
    }

    /// Reads only `scope` again. If that is the workspace's and loosens anything, nothing changes.
    pub fn take_in(&self, scope: &[PathBuf], owner: Owner, subject: &str) -> Notice {
        let writing = self.writing.with(|writing| writing.clone());
        let _writing = lock(&writing);
        let (current, reread) = (self.current(), Reread::Only(scope, owner));
        let held = |messages, digest| Notice { messages, digest, ..Notice::new(NoticeKind::Held, subject) };
        let (mut snapshot, mut permissions) = match snapshot::load(
            &self.options,
            &self.layout,
            Some(&current.snapshot),
            reread,
            current.snapshot.consent,
        ) {
            Ok(loaded) => loaded,
            Err(error) => return held(vec![error.message], None),
        };
        snapshot.pending_review.clone_from(&current.snapshot.pending_review);
        let mut saved = current.saved.clone();
        saved.retain(|(_, _, file)| !scope.contains(file));
        for (update, origin, _) in &saved {
            permissions.settings.amend(update, origin, &self.layout);
            permissions.rules = permissions.settings.rule_set().into();
        }
        let old = (&*current.snapshot, &*current.permissions);
        if owner == Owner::Workspace && !loosening::between(old, (&snapshot, &permissions)).is_empty() {
            let blocked = current
                .blocked
                .iter()
                .map(|file| format!("brings in an edit that a hook blocked ({})", file.display()));
            // The host's answer is a whole reload, so the question covers every edit that waits.
            return match snapshot::load(&self.options, &self.layout, Some(old.0), Reread::Everything, old.0.consent) {
                Ok((snapshot, permissions)) => held(
                    loosening::between(old, (&snapshot, &permissions)).into_iter().chain(blocked).collect(),
                    (snapshot.trust == Trust::Trusted).then(|| review::review(&snapshot, &permissions).digest),
                ),
                Err(error) => held(vec![error.message], None),
            };
        }
        let approved = current.approved_after(&snapshot, &permissions);
        let is_new = |fault: &&crate::Diagnostic| !old.0.diagnostics.contains(fault);
        let messages = snapshot.diagnostics.iter().filter(is_new).map(ToString::to_string).collect();
        self.publish((snapshot, permissions), |current| {
            (current.approved, current.saved) = (approved, saved);
            current.blocked.retain(|file| !scope.iter().any(|read| file.starts_with(read)));
        });
        Notice { messages, ..Notice::new(NoticeKind::Reloaded, subject) }
    }
}
