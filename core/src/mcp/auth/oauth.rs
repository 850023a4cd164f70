//! The OAuth exchanges: authorization code with PKCE, refresh, and revocation.

use std::sync::Arc;

use futures::future::{Either, select};
use oauth2::TokenResponse;
use rmcp::transport::auth::{
    AuthError, CredentialStore, InMemoryCredentialStore, OAuthClientConfig, OAuthTokenResponse, StoredCredentials,
};
use serde_json::json;
use url::Url;

use super::callback::{self, Listener};
use super::issuer::{Issuer, explain, is_secure};
use super::store::{self, Record};
use super::{Credentials, Supplied, in_background, now};
use crate::Service;
use crate::mcp::Caller;
use crate::runtime::Task;

const OFFLINE: &str = "offline_access";

pub(super) enum RefreshError {
    /// Only a new sign-in helps.
    Spent,
    Transient(String),
}

/// A sign-in that waits for the user.
struct Begun {
    issuer: Issuer,
    url: String,
    /// All but the tokens.
    record: Record,
    listener: Listener,
}

impl Record {
    fn with(self, response: &OAuthTokenResponse) -> Self {
        let lifetime = response.expires_in().map(|lifetime| lifetime.as_secs());
        Self {
            access_token: response.access_token().secret().clone(),
            refresh_token: response.refresh_token().map(|token| token.secret().clone()).or(self.refresh_token),
            expires_at: lifetime.map(|lifetime| now().saturating_add(lifetime)),
            lifetime,
            scopes: response
                .scopes()
                .map_or(self.scopes, |scopes| scopes.iter().map(|scope| scope.to_string()).collect()),
            ..self
        }
    }
}

fn client_config(id: &str, secret: Option<String>, redirect: &str) -> OAuthClientConfig {
    let mut config = OAuthClientConfig::new(id, redirect);
    config.client_secret = secret;
    config
}

async fn begin(credentials: &Credentials, supplied: Supplied, granted: Vec<String>) -> Result<Begun, String> {
    let (options, oauth, challenge) =
        (credentials.setup.options(), &credentials.remote.oauth, credentials.challenge_header());
    let mut issuer = Issuer::discover(credentials, challenge.as_deref()).await?;
    issuer.may_be_told(credentials, supplied.issuer.as_deref())?;
    if issuer.metadata.code_challenge_methods_supported.is_none()
        && !issuer.is_assumed
        && !options.allow_unadvertised_pkce
    {
        return Err("its authorization server does not say that it supports PKCE; see allow_unadvertised_pkce".into());
    }
    let mut scopes = issuer.scopes(credentials, granted).await;
    let offers_offline = issuer.metadata.scopes_supported.iter().flatten().any(|scope| scope == OFFLINE);
    if offers_offline && !scopes.is_empty() && !scopes.iter().any(|scope| scope == OFFLINE) {
        scopes.push(OFFLINE.into());
    }
    let names: Vec<_> = scopes.iter().map(String::as_str).collect();

    let listener = Listener::bind(oauth.callback_port).await?;
    let takes_document = issuer.field("client_id_metadata_document_supported") == true;
    let document = options.client_metadata_url.as_ref().filter(|_| takes_document);
    let client = match supplied.client_id.as_ref().or(oauth.client_id.as_ref()).or(document) {
        Some(id) => client_config(id, supplied.client_secret, &listener.url()),
        None if issuer.metadata.registration_endpoint.is_none() => {
            return Err("its authorization server registers no clients; give its entry an oauth.clientId".into());
        }
        None => issuer.manager.register_client("agentcore", &listener.url(), &names).await.map_err(explain)?,
    };
    credentials.hide(client.client_secret.clone());
    issuer.manager.configure_client(client.clone()).map_err(explain)?;
    let url = issuer.manager.get_authorization_url(&names).await.map_err(explain)?;
    let record = Record {
        version: store::VERSION,
        issuer: issuer.name().to_owned(),
        client_id: client.client_id,
        client_secret: client.client_secret,
        access_token: String::new(),
        refresh_token: None,
        expires_at: None,
        lifetime: None,
        scopes,
        challenge,
    };
    Ok(Begun { issuer, url, record, listener })
}

/// The host opens the page. The browser then comes back to us, or the host gives the URL that it was sent to.
pub(super) async fn sign_in(
    credentials: &Arc<Credentials>,
    caller: &dyn Caller,
    supplied: Supplied,
    granted: Vec<String>,
) -> Result<Record, String> {
    let shared = credentials.clone();
    let Begun { issuer, url, record, listener } =
        in_background(async move { begin(&shared, supplied, granted).await }).await?;
    let state = callback::parameter(&url, "state").unwrap_or_default();
    let arrival = listener.wait(state.clone(), credentials.setup.is_closed.subscribe());
    let arrival = Task::start(arrival).map_err(|error| error.to_string())?;
    let opened = caller.ask(Service::OpenUrl, json!({"server": credentials.setup.config.name, "url": url}));
    let returned = match select(opened, arrival).await {
        Either::Left((Err(error), _)) => return Err(format!("the host could not open the page: {error}")),
        Either::Left((Ok(serde_json::Value::String(pasted)), _)) if !pasted.trim().is_empty() => pasted,
        Either::Left((Ok(_), arrival)) => arrival.await.map_err(|error| error.to_string())??,
        Either::Right((arrived, _)) => arrived.map_err(|error| error.to_string())??,
    };

    let parameter = |name| callback::parameter(&returned, name);
    if parameter("state").as_ref() != Some(&state) {
        return Err("that URL does not belong to this sign-in".into());
    }
    let refusal = || format!("the sign-in was refused: {:.100}", parameter("error").unwrap_or("no code".into()));
    let (code, named_issuer) = (parameter("code").ok_or_else(refusal)?, parameter("iss"));
    credentials.hide([code.clone()]);
    in_background(async move {
        let response = issuer.manager.exchange_code_for_token_with_issuer(&code, &state, named_issuer.as_deref()).await;
        Ok(record.with(&response.map_err(explain)?))
    })
    .await
}

/// On the background thread only, as is the one below.
pub(super) async fn refresh(credentials: &Credentials, record: Record) -> Result<Record, RefreshError> {
    let refresh_token = record.refresh_token.as_ref().ok_or(RefreshError::Spent)?;
    let challenge = credentials.challenge_header().or(record.challenge.clone());
    let mut issuer = Issuer::discover(credentials, challenge.as_deref()).await.map_err(RefreshError::Transient)?;
    if issuer.name() != record.issuer {
        return Err(RefreshError::Spent);
    }
    let tokens = json!({"access_token": record.access_token, "token_type": "bearer", "refresh_token": refresh_token});
    let stored =
        StoredCredentials::new(record.client_id.clone(), serde_json::from_value(tokens).ok(), Vec::new(), None);
    let refreshed = async {
        let memory = InMemoryCredentialStore::new();
        memory.save(stored.with_issuer(Some(record.issuer.clone()))).await?;
        issuer.manager.set_credential_store(memory);
        issuer.manager.configure_client(client_config(
            &record.client_id,
            record.client_secret.clone(),
            "http://localhost",
        ))?;
        issuer.manager.refresh_token().await
    };
    match refreshed.await {
        Ok(response) => Ok(record.with(&response)),
        Err(AuthError::TokenRefreshRejected(_) | AuthError::AuthorizationRequired) => Err(RefreshError::Spent),
        Err(AuthError::TokenRefreshFailed(cause))
            if cause.contains("invalid_client") || cause.contains("unauthorized_client") =>
        {
            Err(RefreshError::Spent)
        }
        Err(error) => Err(RefreshError::Transient(explain(error))),
    }
}

pub(super) async fn revoke(credentials: &Credentials, record: &Record) -> Result<(), String> {
    let issuer = Issuer::discover(credentials, record.challenge.as_deref()).await?;
    issuer.must_be(Some(&record.issuer))?;
    let endpoint = issuer.field("revocation_endpoint").as_str().and_then(|url| Url::parse(url).ok());
    let Some(endpoint) = endpoint.filter(is_secure) else { return Ok(()) };
    for token in record.refresh_token.iter().chain([&record.access_token]) {
        let form = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("token", token), ("client_id", &record.client_id)])
            .extend_pairs(record.client_secret.iter().map(|secret| ("client_secret", secret)))
            .finish();
        let request =
            oauth2::http::Request::post(endpoint.as_str()).header("content-type", "application/x-www-form-urlencoded");
        issuer.client.send(request.body(form.into_bytes()).map_err(|error| error.to_string())?).await?;
    }
    Ok(())
}
