//! A token's life: sign-in, refresh, step-up and sign-out, and when each reads or writes the store.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;

use super::oauth::{self, RefreshError};
use super::store::{Record, Store};
use super::{Credentials, Renewal, Supplied, Token, in_background, xaa};
use crate::Service;
use crate::mcp::fault::Challenge;
use crate::mcp::{Caller, limits};
use crate::runtime::{self, lock};

pub(super) const SIGN_IN: &str = "sign in to it";
const SAVE_RETRY: Duration = Duration::from_secs(1);

/// A refresh that the store does not hold yet: the disk refused it, or it is the host's, which only a caller can reach.
#[derive(Clone)]
pub(super) struct Rotation {
    old: Record,
    new: Record,
}

impl Record {
    fn token(&self) -> Token {
        Token::new(self.access_token.clone(), self.expires_at, self.lifetime, self.scopes.clone())
    }
}

fn run_out() -> Renewal {
    Renewal::NeedsUser(format!("its sign-in has run out; {SIGN_IN}"))
}

impl Credentials {
    /// Waits for a refresh that is under way, and saves what it got unless the record has changed since.
    async fn load(&self, store: &Store<'_>) -> Result<Option<Record>, String> {
        // Not locked while the host's store is called, which may call back in.
        let unsaved = self.unsaved.lock().await.clone();
        let mut stored = store.load().await?;
        if let Some(rotation) = unsaved.filter(|rotation| stored.as_ref() == Some(&rotation.old)) {
            self.hide(rotation.new.secrets());
            store.save(&rotation.new).await?;
            self.unsaved.lock().await.take_if(|latest| latest.new == rotation.new);
            stored = Some(rotation.new);
        }
        Ok(stored.inspect(|record| self.hide(record.secrets())))
    }

    /// Until the disk takes the tokens that it refused, with a last try when the server is closed.
    async fn keep_saving(&self, store: Store<'_>) {
        let mut is_closed = self.setup.is_closed.subscribe();
        loop {
            let is_last = tokio::time::timeout(SAVE_RETRY, is_closed.wait_for(|is_closed| *is_closed)).await.is_ok();
            let turn = tokio::time::timeout(SAVE_RETRY, store.take_turn()).await;
            if (matches!(turn, Ok(Ok(_))) && self.load(&store).await.is_ok()) || is_last {
                return;
            }
        }
    }

    fn adopt(&self, record: &Record) -> Renewal {
        self.hide(record.secrets());
        self.set_token(Some(record.token()));
        Renewal::Renewed
    }

    async fn refresh(self: &Arc<Self>, store: &Store<'_>, was_rejected: bool) -> Result<Renewal, String> {
        let rejected = lock(&self.state).token.clone().filter(|_| was_rejected).map(|token| token.value);
        let is_usable = |record: &Record| Some(&record.access_token) != rejected.as_ref() && !record.token().is_due();
        let mut stored = self.load(store).await?;
        let mut turn = None;
        if stored.as_ref().is_some_and(|record| !is_usable(record)) {
            turn = store.take_turn().await?;
            // Whoever had the turn before may have done the work.
            stored = self.load(store).await?;
        }
        let Some(record) = stored else { return Ok(Renewal::NeedsUser(SIGN_IN.into())) };
        if is_usable(&record) {
            return Ok(self.adopt(&record));
        }
        // It may have a little time left, should the refresh fail.
        if !was_rejected {
            self.adopt(&record);
        }
        if lock(&self.state).spent.as_ref() == Some(&record) {
            return Ok(run_out());
        }

        // The old refresh token may be spent, so the new one is saved even if the caller has given up.
        let (credentials, old, file, (done, refreshed)) =
            (self.clone(), record.clone(), store.file(), oneshot::channel());
        let mut unsaved = self.unsaved.clone().lock_owned().await;
        let work = async move {
            let refreshed = oauth::refresh(&credentials, old.clone()).await;
            match (&refreshed, &file) {
                (Ok(new), Some(file)) if file.save(new).is_ok() => {}
                (Ok(new), _) => *unsaved = Some(Rotation { old, new: new.clone() }),
                (Err(RefreshError::Spent), _) => lock(&credentials.state).spent = Some(old),
                (Err(RefreshError::Transient(_)), _) => {}
            }
            let refusing = file.filter(|_| unsaved.is_some());
            drop((turn, unsaved));
            drop(done.send(refreshed));
            if let Some(file) = refusing {
                credentials.keep_saving(Store::File(file)).await;
            }
        };
        runtime::detach(work).map_err(|error| error.to_string())?;
        match refreshed.await.map_err(|error| error.to_string())? {
            Ok(record) => {
                self.adopt(&record);
                self.load(store).await.map(|_| Renewal::Renewed)
            }
            Err(RefreshError::Transient(cause)) => Err(format!("its token cannot be refreshed now: {cause}")),
            // Another process may have spent the same refresh token, and saved what it got.
            Err(RefreshError::Spent) => Ok(match self.load(store).await? {
                Some(newer) if newer.access_token != record.access_token => self.adopt(&newer),
                _ => run_out(),
            }),
        }
    }

    /// Gets a token without the user.
    pub(super) async fn renew_token(
        self: &Arc<Self>,
        caller: &dyn Caller,
        supplied: Supplied,
        was_rejected: bool,
    ) -> Renewal {
        if supplied.xaa.is_none() {
            return self.refresh(&Store::of(self, caller), was_rejected).await.unwrap_or_else(Renewal::Failed);
        }
        let credentials = self.clone();
        match in_background(async move { xaa::exchange(&credentials, &supplied).await }).await {
            Ok(Err(cause)) => Renewal::Failed(format!("cross-app access failed: {cause}")),
            Ok(Ok(token)) => {
                self.set_token(Some(token));
                Renewal::Renewed
            }
            Err(cause) => Renewal::NeedsUser(format!("cross-app access failed: {cause}")),
        }
    }

    /// The old tokens stay until this has succeeded.
    async fn sign_in(self: &Arc<Self>, caller: &dyn Caller, supplied: Supplied) -> Result<(), String> {
        let store = Store::of(self, caller);
        let is_step_up = lock(&self.state).challenge.as_ref().is_some_and(|own| self.read(own).is_insufficient_scope());
        let granted = self.load(&store).await?.filter(|_| is_step_up).map(|record| record.scopes);
        let record = oauth::sign_in(self, caller, supplied, granted.unwrap_or_default()).await?;
        let _turn = store.take_turn().await?;
        self.adopt(&record);
        store.save(&record).await
    }

    pub(super) async fn step_up(self: &Arc<Self>, caller: &dyn Caller, challenge: &Challenge) -> Renewal {
        let wanted = self.read(challenge).scope.unwrap_or_default();
        let is_beyond =
            |pinned: &Vec<String>| wanted.split_whitespace().any(|scope| !pinned.iter().any(|own| own == scope));
        if self.remote.oauth.scopes.as_ref().is_some_and(is_beyond) {
            return Renewal::NeedsUser(format!("it wants the scope {wanted:?}, which oauth.scopes does not list"));
        }
        let advice = || Renewal::NeedsUser(format!("it wants the scope {wanted:?}; {SIGN_IN}"));
        let step_ups = {
            let mut state = lock(&self.state);
            state.step_ups = state.step_ups.saturating_add(1);
            state.step_ups
        };
        if step_ups > limits::STEP_UPS {
            return advice();
        }
        match self.consult_host(caller, true).await {
            Err(cause) => Renewal::Failed(cause),
            Ok(supplied) if supplied.xaa.is_some() => self.renew_token(caller, supplied, true).await,
            Ok(_) if !caller.offers(Service::OpenUrl) => advice(),
            Ok(supplied) => self.sign_in(caller, supplied).await.map_or_else(Renewal::NeedsUser, |()| Renewal::Renewed),
        }
    }

    pub async fn login(self: &Arc<Self>, caller: &dyn Caller) -> Result<(), String> {
        let supplied = self.consult_host(caller, false).await?;
        if !self.uses_tokens() {
            return Err("it takes its credentials from headers, and has no sign-in".into());
        }
        if supplied.xaa.is_some() {
            return match self.renew_token(caller, supplied, false).await {
                Renewal::Renewed => Ok(()),
                Renewal::NeedsUser(cause) | Renewal::Failed(cause) => Err(cause),
            };
        }
        if !caller.offers(Service::OpenUrl) {
            return Err("signing in needs the session's open_url".into());
        }
        self.sign_in(caller, supplied).await?;
        self.confirm();
        Ok(())
    }

    /// The tokens are forgotten even if the issuer cannot be told.
    pub async fn logout(self: &Arc<Self>, caller: &dyn Caller) -> Result<(), String> {
        let store = Store::of(self, caller);
        let own_turn = self.take_turn(caller).await?;
        let (mut record, mut turn) = (self.load(&store).await?, None);
        if record.is_some() {
            turn = store.take_turn().await?;
            // Whoever had the turn before may have replaced the tokens.
            record = self.load(&store).await?;
        }
        store.delete().await?;
        self.set_token(None);
        drop((turn, own_turn));
        if let Some(record) = record {
            let credentials = self.clone();
            drop(in_background(async move { oauth::revoke(&credentials, &record).await }).await);
        }
        Ok(())
    }
}
