//! Cross-app access: the user's identity at their company is traded for a server's token, without a browser.

use oauth2::ClientSecret;
use rmcp::transport::auth::enterprise::{
    EmaAuthorizationServer, EmaClientAuthentication, EmaError, EmaExchangeRequest,
};
use serde::Deserialize;
use url::Url;

use super::issuer::{Client, Issuer, resource};
use super::{Credentials, Supplied, Token, now};
use crate::runtime::lock;

/// The company's identity provider, our client there, and the user's token from it. Only the host supplies these.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Identity {
    issuer: String,
    token_endpoint: String,
    client_id: String,
    client_secret: Option<String>,
    id_token: String,
}

impl Identity {
    pub fn secrets(&self) -> impl Iterator<Item = String> {
        self.client_secret.iter().chain([&self.id_token]).cloned()
    }
}

fn authentication(secret: Option<&String>, is_in_body: bool) -> EmaClientAuthentication {
    match secret.cloned().map(ClientSecret::new) {
        Some(secret) if is_in_body => EmaClientAuthentication::ClientSecretPost(secret),
        Some(secret) => EmaClientAuthentication::ClientSecretBasic(secret),
        None => EmaClientAuthentication::None,
    }
}

/// On the background thread only. The inner error is a fault that may pass.
pub(super) async fn exchange(credentials: &Credentials, supplied: &Supplied) -> Result<Result<Token, String>, String> {
    let (identity, client_id) = supplied.xaa.as_ref().zip(supplied.client_id.as_ref()).ok_or("it needs a client_id")?;
    let issuer = Issuer::discover(credentials, credentials.challenge_header().as_deref()).await?;
    issuer.may_be_told(credentials, supplied.issuer.as_deref())?;
    let provider = EmaAuthorizationServer::new(&identity.issuer, &identity.token_endpoint, &identity.client_id)
        .with_client_authentication(authentication(identity.client_secret.as_ref(), false));
    let own = EmaAuthorizationServer::new(issuer.name(), &issuer.metadata.token_endpoint, client_id)
        .with_client_authentication(authentication(supplied.client_secret.as_ref(), issuer.takes_secret_in_body()));
    let granted = lock(&credentials.state).token.as_ref().map(|token| token.scopes.clone());
    let scopes = issuer.scopes(credentials, granted.unwrap_or_default()).await;
    let provider_url = Url::parse(&identity.token_endpoint).map_err(|_| "token_endpoint is not a URL")?;
    let resource = resource(&credentials.remote.url);
    let request = EmaExchangeRequest::new_with_id_token(provider, own, resource.as_str(), &identity.id_token)
        .with_scopes(scopes.clone());
    let token = request.exchange(&Client::new(credentials, &provider_url)?, &*issuer.client).await;
    let token = match token {
        Err(error @ (EmaError::RequestFailed(_) | EmaError::OAuthRejected { status: 429 | 500.., .. })) => {
            return Ok(Err(error.to_string()));
        }
        token => token.map_err(|error| error.to_string())?,
    };
    let lifetime = token.expires_in.map(|lifetime| lifetime.as_secs());
    let expires_at = lifetime.map(|lifetime| now().saturating_add(lifetime));
    Ok(Ok(Token::new(token.access_token.secret().clone(), expires_at, lifetime, scopes)))
}
