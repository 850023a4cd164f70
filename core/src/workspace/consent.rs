//! The option `consent`: trust that follows the answer which the user has given for this folder.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::consent_file::{ConsentAnswer, ConsentFile, ConsentRecord};
use super::review::{self, Review};
use super::snapshot::{self, Consent, Permissions, Snapshot};
use super::{Shared, Workspace, WorkspaceOptions};
use crate::operation::Operation;
use crate::runtime::lock;
use crate::settings::{Layout, Reread};
use crate::source::{Origin, Owner};
use crate::{Argument, Error, ErrorKind, HostFunction, PermissionUpdate, Result, Trust};

impl WorkspaceOptions {
    /// A level or a digest that the host has stated comes first.
    pub(super) fn follows_consent(&self) -> bool {
        self.consent && self.approved.is_none() && self.trust == Trust::Untrusted
    }

    /// Returns whether an answer is stored for this folder, even if the project has changed since.
    pub fn has_stored_consent(&self) -> Result<bool> {
        Ok(ConsentFile::new(&self.clone().settle()?).read().is_some())
    }
}

/// The answer about one folder.
pub(super) struct ConsentStore {
    file: ConsentFile,
    /// An answer that could not be written. It holds until the workspace is closed.
    unsaved: Mutex<Option<ConsentRecord>>,
}

impl ConsentStore {
    pub fn new(layout: &Layout) -> Self {
        Self { file: ConsentFile::new(layout), unsaved: Mutex::default() }
    }

    fn get(&self) -> Option<ConsentRecord> {
        lock(&self.unsaved).clone().or_else(|| self.file.read())
    }

    fn set(&self, answer: ConsentAnswer, digest: String) -> Result<()> {
        let record = ConsentRecord { answer, digest };
        let written = self.file.write(&record);
        *lock(&self.unsaved) = written.is_err().then_some(record);
        written.map_err(|error| self.fault("the answer was not stored", &error))
    }

    fn fault(&self, what: &str, error: &std::io::Error) -> Error {
        Error::new(ErrorKind::Internal, format!("{what}: {}: {error}", self.file.path().display()))
    }

    /// Loads the files as the stored answer permits. If that does not cover them, the snapshot holds the review to show.
    pub fn load(&self, load: impl Fn(Consent) -> Result<(Snapshot, Permissions)>) -> Result<(Snapshot, Permissions)> {
        let record = self.get();
        let stored = record.as_ref().map(|record| record.answer);
        let first = if stored == Some(ConsentAnswer::Yes) { Consent::Agreed } else { Consent::Unasked };
        let (mut snapshot, permissions) = load(first)?;
        let review = review::review(&snapshot, &permissions);
        let consent = match answer_to(&review, record.as_ref()) {
            Some(ConsentAnswer::Yes) => return Ok((snapshot, permissions)),
            Some(ConsentAnswer::Unasked) => {
                // Such a review has no server, so the load was the same either way.
                snapshot.consent = Consent::Unasked;
                return Ok((snapshot, permissions));
            }
            Some(ConsentAnswer::No) => return load(Consent::Level(Trust::Restricted)),
            None if stored == Some(ConsentAnswer::Yes) => Consent::Stale,
            None => Consent::Level(Trust::Restricted),
        };
        let (mut snapshot, permissions) = load(consent)?;
        snapshot.pending_review = Some(Arc::new(review));
        Ok((snapshot, permissions))
    }
}

/// Returns the answer that covers `review`, or `None` if the user must be asked.
fn answer_to(review: &Review, record: Option<&ConsentRecord>) -> Option<ConsentAnswer> {
    match record {
        Some(record) if record.digest == review.digest => Some(record.answer),
        _ if !review.entries.is_empty() => None,
        Some(ConsentRecord { answer: ConsentAnswer::No, .. }) => Some(ConsentAnswer::No),
        _ => Some(ConsentAnswer::Unasked),
    }
}

impl Shared {
    /// Calls `save`, which writes `update` to the file of `origin`, and makes the stored answer cover the result.
    ///
    /// The new digest is worked out from the files as they were before, so it cannot take in an edit by anybody else.
    pub(super) fn save_with_consent(
        &self,
        update: &PermissionUpdate,
        origin: &Origin,
        save: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let store = &self.consent;
        if origin.owner != Owner::Workspace || !(self.options.follows_consent() || store.get().is_some()) {
            return save();
        }
        store.file.locked(|| {
            let before = snapshot::load(&self.options, &self.layout, None, Reread::Everything, Consent::Reviewed);
            save()?;
            if let Ok((mut snapshot, mut permissions)) = before
                && let Some(answer) = answer_to(&review::review(&snapshot, &permissions), store.get().as_ref())
            {
                permissions.settings.amend(update, origin, &self.layout);
                update.mode.inspect(|&mode| review::set_default_mode(&mut snapshot, mode, &origin.place));
                let stored = store.set(answer, review::review(&snapshot, &permissions).digest);
                stored.unwrap_or_else(|error| self.notify(error.message));
            }
            Ok(())
        })
    }

    /// A workspace that follows the answer can do without the file, so for it a failure is only a diagnostic.
    pub(super) fn store_consent(&self, digest: &str, approve: bool) -> Result<()> {
        let answer = if approve { ConsentAnswer::Yes } else { ConsentAnswer::No };
        match self.consent.file.locked(|| self.consent.set(answer, digest.to_owned())) {
            Err(error) if self.options.follows_consent() => self.notify(error.message),
            other => other?,
        }
        Ok(())
    }
}

impl Workspace {
    /// Opens a workspace with the option `consent`, and calls `ask` if the project has something new to approve.
    ///
    /// `ask` gets the [`Review`] as JSON. It answers true or false, which is stored, or null to be asked again next time.
    /// This thread waits for it.
    pub fn open_with_consent(options: WorkspaceOptions, ask: &HostFunction) -> Result<Self> {
        let workspace = Self::open(WorkspaceOptions { consent: true, ..options })?;
        let Some(review) = workspace.pending_review() else { return Ok(workspace) };
        let (ask, argument) = (ask.clone(), Argument::Json(json!(review).into()));
        match Operation::new(|port| async move { Ok(port.ask(&ask, argument).await) }).wait()? {
            Ok(Value::Bool(approve)) => workspace.record_consent(&review.digest, approve)?,
            Ok(Value::Null) => {}
            Ok(_) => return Err(Error::invalid_input("consent: the answer must be true, false or nothing")),
            Err(cause) => return Err(Error::invalid_input(format!("consent: {cause}"))),
        }
        Ok(workspace)
    }

    /// Returns the review that the user has yet to answer, as of the last load. Without the option `consent` there is none.
    pub fn pending_review(&self) -> Option<Review> {
        let review = self.0.current().snapshot.pending_review.clone()?;
        Some(Review::clone(&review).with_credentials_hidden())
    }

    /// Stores the user's answer to the review that has this digest. With the option `consent`, it also reloads.
    ///
    /// If the files have changed since that review, the answer does not cover them, and a new review is pending.
    pub fn record_consent(&self, digest: &str, approve: bool) -> Result<()> {
        self.0.store_consent(digest, approve)?;
        if self.0.options.follows_consent() { self.reload() } else { Ok(()) }
    }

    /// Removes the stored answer. With the option `consent`, it also reloads.
    pub fn forget_consent(&self) -> Result<()> {
        let store = &self.0.consent;
        lock(&store.unsaved).take();
        if store.file.path().exists() {
            let removed = store.file.locked(|| store.file.remove());
            removed.map_err(|error| store.fault("the answer was not removed", &error))?;
        }
        if self.0.options.follows_consent() { self.reload() } else { Ok(()) }
    }
}
