//! The headers that a remote server gets, and what is done when it refuses them.
//!
//! Later ones replace earlier ones: the entry's `headers`, its helper's, the host's. A token is added only if none of
//! them is `Authorization`.

mod callback;
mod helper;
mod issuer;
mod oauth;
mod store;
mod tokens;
mod xaa;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::redirect::Policy;
use rmcp::transport::auth::WWWAuthenticateParams;
use serde::Deserialize;
use serde_json::json;

use super::config::{self, Endpoint, Remote, Wire};
use super::fault::Challenge;
use super::setup::Setup;
use super::{Caller, limits};
use crate::Service;
use crate::runtime::{Held, Task, Turn, http, lock};

const TCP_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than a sign-in may take.
const TURN_PATIENCE: Duration = Duration::from_secs(6 * 60);
/// A token is renewed this many seconds before it expires, or halfway through a shorter life.
const EXPIRY_MARGIN: u64 = 30;
/// Enough for the credentials in use and those that calls in flight may have.
const REMEMBERED_SECRETS: usize = 256;

pub(super) enum Renewal {
    Renewed,
    /// With what the user can do.
    NeedsUser(String),
    /// It may work later. Nothing was erased.
    Failed(String),
}

/// What the host's `authenticate` service gives.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Supplied {
    headers: BTreeMap<String, String>,
    /// Of a client that is registered with the server's issuer.
    client_id: Option<String>,
    client_secret: Option<String>,
    /// The only issuer that may be told of them.
    issuer: Option<String>,
    xaa: Option<xaa::Identity>,
}

#[derive(Clone)]
struct Token {
    value: String,
    /// When to renew it, in seconds since 1970.
    due_at: Option<u64>,
    scopes: Vec<String>,
}

#[derive(Default)]
struct State {
    from_helper: HeaderMap,
    from_host: HeaderMap,
    token: Option<Token>,
    /// Rises with every change to the three above.
    generation: u64,
    is_prepared: bool,
    challenge: Option<Challenge>,
    /// Since the server last accepted a request.
    step_ups: u32,
    /// A stored record that the issuer will not refresh.
    spent: Option<store::Record>,
    secrets: Vec<String>,
}

pub(super) struct Credentials {
    setup: Arc<Setup>,
    pub remote: Remote,
    client: OnceLock<reqwest::Client>,
    state: Mutex<State>,
    /// Calls that are refused together share one renewal.
    turn: Turn,
    /// Locked while a refresh is under way, which may outlast its caller and so the turn.
    unsaved: Arc<tokio::sync::Mutex<Option<tokens::Rotation>>>,
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}

/// Runs work that needs the network or a timer.
async fn in_background<T: Send + 'static>(
    work: impl Future<Output = Result<T, String>> + Send + 'static,
) -> Result<T, String> {
    Task::run(work).await.map_err(|error| error.to_string())?
}

/// Only those that keep the method and body, and never to another origin, which would get the credentials.
fn same_origin_redirects() -> Policy {
    Policy::custom(|attempt| {
        let is_near = attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
        let is_followed =
            matches!(attempt.status().as_u16(), 307 | 308) && attempt.previous().len() <= limits::REDIRECTS;
        if is_near && is_followed { attempt.follow() } else { attempt.stop() }
    })
}

impl Token {
    fn new(value: String, expires_at: Option<u64>, lifetime: Option<u64>, scopes: Vec<String>) -> Self {
        let margin = lifetime.map_or(EXPIRY_MARGIN, |lifetime| EXPIRY_MARGIN.min(lifetime / 2));
        Self { value, due_at: expires_at.map(|expiry| expiry.saturating_sub(margin)), scopes }
    }

    fn is_due(&self) -> bool {
        self.due_at.is_some_and(|due_at| due_at <= now())
    }
}

impl Credentials {
    pub fn of(setup: &Arc<Setup>) -> Option<Self> {
        let Endpoint::Remote(remote) = &setup.config.endpoint else { return None };
        let (client, state, turn, unsaved) = Default::default();
        Some(Self { setup: setup.clone(), remote: (**remote).clone(), client, state, turn, unsaved })
    }

    pub fn client(&self) -> Result<reqwest::Client, String> {
        if let Some(client) = self.client.get() {
            return Ok(client.clone());
        }
        let builder = http::proxied(self.setup.environment(), self.setup.config.origin.owner)?;
        let client =
            builder.redirect(same_origin_redirects()).connect_timeout(TCP_TIMEOUT).build().map_err(http::cause)?;
        Ok(self.client.get_or_init(|| client).clone())
    }

    /// With their generation.
    pub fn headers(&self) -> (HeaderMap, u64) {
        let (state, mut headers) = (lock(&self.state), self.remote.headers.clone());
        headers.extend(state.from_helper.clone());
        headers.extend(state.from_host.clone());
        if let Some(token) = state.token.as_ref().filter(|_| !headers.contains_key(AUTHORIZATION)) {
            headers.extend(http::header(AUTHORIZATION.as_str(), &format!("Bearer {}", token.value)));
        }
        (headers, state.generation)
    }

    pub fn secrets(&self) -> Vec<String> {
        lock(&self.state).secrets.clone()
    }

    fn hide(&self, secrets: impl IntoIterator<Item = String>) {
        let known = &mut lock(&self.state).secrets;
        for secret in secrets {
            known.retain(|own| *own != secret);
            known.push(secret);
        }
        known.drain(..known.len().saturating_sub(REMEMBERED_SECRETS));
    }

    fn set_headers(&self, slot: impl FnOnce(&mut State) -> &mut HeaderMap, headers: HeaderMap) {
        self.hide(config::header_secrets(&headers));
        let mut state = lock(&self.state);
        let old = std::mem::replace(slot(&mut state), headers.clone());
        state.generation += u64::from(old != headers);
    }

    fn set_token(&self, token: Option<Token>) {
        self.hide(token.iter().map(|token| token.value.clone()));
        let mut state = lock(&self.state);
        state.token = token;
        state.generation += 1;
    }

    fn uses_tokens(&self) -> bool {
        let state = lock(&self.state);
        let given = [&self.remote.headers, &state.from_helper, &state.from_host];
        self.remote.wire != Wire::WebSocket && !given.iter().any(|headers| headers.contains_key(AUTHORIZATION))
    }

    /// Whether [`prepare`](Self::prepare) has anything to do.
    pub fn are_due(&self) -> bool {
        let state = lock(&self.state);
        !state.is_prepared || state.token.as_ref().is_some_and(Token::is_due)
    }

    pub fn has_challenge(&self) -> bool {
        lock(&self.state).challenge.is_some()
    }

    fn challenge_header(&self) -> Option<String> {
        lock(&self.state).challenge.as_ref()?.header.clone()
    }

    /// The server has accepted a request.
    pub fn confirm(&self) {
        lock(&self.state).step_ups = 0;
    }

    fn read(&self, challenge: &Challenge) -> WWWAuthenticateParams {
        WWWAuthenticateParams::parse(challenge.header.as_deref().unwrap_or_default(), &self.remote.url)
    }

    /// Whether the server took our token, and wants one with more scopes.
    pub fn lacks_scope(&self, challenge: &Challenge) -> bool {
        self.read(challenge).is_insufficient_scope() && self.uses_tokens() && lock(&self.state).token.is_some()
    }

    /// On the background thread only.
    pub async fn run_helper(&self) -> Result<(), String> {
        if let Some(helper) = &self.remote.helper {
            let headers = helper::run(helper, &self.setup).await;
            self.set_headers(
                |state| &mut state.from_helper,
                headers.map_err(|cause| format!("its headersHelper {cause}"))?,
            );
        }
        Ok(())
    }

    async fn consult_host(&self, caller: &dyn Caller, was_rejected: bool) -> Result<Supplied, String> {
        if !caller.offers(Service::Authenticate) {
            return Ok(Supplied::default());
        }
        let (config, url) = (&self.setup.config, self.remote.url.as_str());
        let question =
            json!({"server": config.name, "url": url, "source": config.origin.source, "rejected": was_rejected});
        let answer = caller.ask(Service::Authenticate, question).await;
        let answer = answer.map_err(|error| format!("the host's authenticate failed: {error}"))?;
        // The parser's own error would quote the value.
        let supplied = serde_json::from_value::<Option<Supplied>>(answer)
            .map_err(|_| "the host's authenticate must give nothing, or some of headers, client_id, client_secret, issuer and xaa")?
            .unwrap_or_default();
        self.set_headers(|state| &mut state.from_host, http::headers(supplied.headers.iter())?);
        self.hide(supplied.client_secret.iter().cloned().chain(supplied.xaa.iter().flat_map(xaa::Identity::secrets)));
        Ok(supplied)
    }

    async fn take_turn(&self, caller: &dyn Caller) -> Result<Held<'_>, String> {
        let cause =
            "its credentials are being renewed; make no call to it from inside authenticate, secrets or open_url";
        self.turn.take(caller.waiter(), TURN_PATIENCE).await.ok_or_else(|| cause.into())
    }

    /// Loads the credentials, or renews a token that is about to expire. If that fails, the server's answer decides.
    pub async fn prepare(self: &Arc<Self>, caller: &dyn Caller) -> Result<(), String> {
        let _turn = self.take_turn(caller).await?;
        if !self.are_due() {
            return Ok(());
        }
        let supplied = self.consult_host(caller, false).await?;
        // The exchange waits for the first refusal, which says where to make it.
        let is_possible = self.uses_tokens() && (supplied.xaa.is_none() || self.has_challenge());
        if !is_possible || !matches!(self.renew_token(caller, supplied, false).await, Renewal::Renewed) {
            lock(&self.state).token.iter_mut().for_each(|token| token.due_at = None);
        }
        lock(&self.state).is_prepared = true;
        Ok(())
    }

    async fn renew(self: &Arc<Self>, caller: &dyn Caller, refused: u64) -> Result<Renewal, String> {
        let credentials = self.clone();
        in_background(async move { credentials.run_helper().await }).await?;
        let supplied = self.consult_host(caller, true).await?;
        let is_expired = lock(&self.state).challenge.as_ref().is_some_and(|challenge| challenge.status == 401);
        Ok(match self.uses_tokens() {
            _ if self.headers().1 != refused => Renewal::Renewed,
            true if is_expired => self.renew_token(caller, supplied, true).await,
            true => Renewal::NeedsUser(tokens::SIGN_IN.into()),
            false if self.remote.helper.is_some() => Renewal::Renewed,
            false => Renewal::NeedsUser("check the credentials in its headers".into()),
        })
    }

    /// After a 401 or 403. Unless it `may_renew`, it only notes where the user can sign in.
    pub async fn recover(self: &Arc<Self>, caller: &dyn Caller, challenge: Challenge, may_renew: bool) -> Renewal {
        lock(&self.state).challenge = Some(challenge.clone());
        if !may_renew {
            return Renewal::NeedsUser("it refuses the renewed credentials too".into());
        }
        let _turn = match self.take_turn(caller).await {
            Ok(turn) => turn,
            Err(cause) => return Renewal::Failed(cause),
        };
        match challenge.generation {
            refused if refused != self.headers().1 => Renewal::Renewed,
            _ if self.lacks_scope(&challenge) => self.step_up(caller, &challenge).await,
            refused => self.renew(caller, refused).await.unwrap_or_else(Renewal::Failed),
        }
    }
}
