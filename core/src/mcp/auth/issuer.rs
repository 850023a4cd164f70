//! Finds a server's authorization server, and talks to it. The server names that address, so it is not trusted.

use std::sync::Arc;
use std::time::Duration;

use reqwest::StatusCode;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, OAuthAddressPolicy, OAuthHttpClient, OAuthHttpClientFuture,
    OAuthHttpRequest, WWWAuthenticateParams,
};
use serde_json::Value;
use url::{Host, Url};

use super::Credentials;
use crate::mcp::limits;
use crate::runtime::{Guarded, http};

const TIMEOUT: Duration = Duration::from_secs(20);

/// Codes and tokens travel only over TLS, or within this machine.
pub(super) fn is_secure(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    url.scheme() == "https" || url.scheme() == "http" && is_loopback
}

/// It follows no redirect; `rmcp` follows those of discovery itself.
pub(super) struct Client {
    http: reqwest::Client,
    policy: OAuthAddressPolicy,
}

impl Client {
    /// `trusted` is the address that others are measured against: the server's, or one that the host gave.
    pub fn new(credentials: &Credentials, trusted: &Url) -> Result<Self, String> {
        let (setup, policy) = (&credentials.setup, OAuthAddressPolicy::new(trusted));
        let (environment, owner) = (setup.environment(), setup.config.origin.owner);
        let policy = if setup.options().allow_private_issuers { policy.allowing_private_addresses() } else { policy };
        // Only names that the user or the host chose may lead into the network that we stand in.
        let chosen: Vec<_> =
            http::proxy_hosts(environment, owner).chain(trusted.host_str().map(str::to_owned)).collect();
        let resolver = Guarded::new(setup.surroundings.network.clone(), move |address, name| {
            let is_allowed = policy.allows_resolved_ip(address) || chosen.iter().any(|own| Some(&**own) == name);
            let cause = "it is on a private address, which needs the option allow_private_issuers";
            is_allowed.then_some(()).ok_or_else(|| cause.into())
        });
        let builder = http::proxied(environment, owner)?.dns_resolver(resolver);
        Ok(Self { http: builder.timeout(TIMEOUT).build().map_err(http::cause)?, policy })
    }

    pub async fn send(&self, request: oauth2::HttpRequest) -> Result<oauth2::HttpResponse, String> {
        let request = reqwest::Request::try_from(request).map_err(http::cause)?;
        if !self.policy.allows_url(request.url()) {
            return Err("it names a private address".into());
        }
        let response = self.http.execute(request).await.map_err(http::cause)?;
        let mut answer = oauth2::HttpResponse::default();
        (*answer.status_mut(), *answer.headers_mut()) = (response.status(), response.headers().clone());
        // Discovery may probe the server itself, whose stream never ends.
        if !http::is_event_stream(&response) {
            *answer.body_mut() = http::bytes(response, limits::AUTH_BYTES).await?;
        }
        Ok(answer)
    }
}

/// `oauth2` refuses a token response that is only slightly irregular, by when the issuer has spent the old token.
fn mend(mut answer: oauth2::HttpResponse) -> oauth2::HttpResponse {
    let Some(Value::Object(mut body)) =
        serde_json::from_slice(answer.body()).ok().filter(|_| answer.status().is_success())
    else {
        return answer;
    };
    if body.contains_key("access_token") {
        let seconds =
            body.remove("expires_in").and_then(|given| given.as_f64().or_else(|| given.as_str()?.parse().ok()));
        body.extend(seconds.map(|seconds| ("expires_in".into(), (seconds as u64).into())));
        body.retain(|key, value| {
            !matches!(&**key, "scope" | "refresh_token") || value.as_str().is_some_and(|text| !text.is_empty())
        });
        (*answer.status_mut(), *answer.body_mut()) = (StatusCode::OK, Value::Object(body).to_string().into());
    } else if body.contains_key("error") {
        *answer.status_mut() = StatusCode::BAD_REQUEST;
    }
    answer
}

/// The server's URL as the issuer and the browser may see it.
pub(super) fn resource(url: &Url) -> Url {
    let mut url = url.clone();
    url.set_username("").and(url.set_password(None)).ok();
    url.set_query(None);
    url.set_fragment(None);
    url
}

impl OAuthHttpClient for Client {
    fn execute(&self, request: OAuthHttpRequest) -> OAuthHttpClientFuture<'_> {
        Box::pin(async move { Ok(mend(self.send(request.request).await?)) })
    }
}

pub(super) struct Issuer {
    pub manager: AuthorizationManager,
    pub metadata: AuthorizationMetadata,
    pub client: Arc<Client>,
    /// It publishes nothing, so its endpoints are those that the oldest protocol assumes.
    pub is_assumed: bool,
}

pub(super) fn explain(error: AuthError) -> String {
    match &error {
        AuthError::DiscoveryRequestFailed { source, .. } => {
            format!("its authorization server cannot be found: {source}")
        }
        _ => error.to_string(),
    }
}

impl Issuer {
    /// On the background thread only.
    pub async fn discover(credentials: &Credentials, challenge: Option<&str>) -> Result<Self, String> {
        let remote = &credentials.remote;
        if !is_secure(&remote.url) {
            return Err("its url must be https for it to be given a token".into());
        }
        let client = Arc::new(Client::new(credentials, &remote.url)?);
        let manager = AuthorizationManager::new_with_oauth_http_client(resource(&remote.url), client.clone()).await;
        let mut manager = manager.map_err(explain)?;
        manager.set_allow_missing_response_issuer(credentials.setup.options().allow_missing_iss);
        let (metadata, is_assumed): (AuthorizationMetadata, _) = match &remote.oauth.metadata_url {
            Some(url) => {
                let request =
                    oauth2::http::Request::get(url.as_str()).body(Vec::new()).map_err(|error| error.to_string())?;
                let document = serde_json::from_slice(client.send(request).await?.body());
                (document.map_err(|error| format!("authServerMetadataUrl gives no metadata: {error}"))?, false)
            }
            None => {
                let found = manager.resolve_metadata_from_challenge(challenge).await.map_err(explain)?;
                (found.metadata, !found.source.is_discovered())
            }
        };
        let endpoints = [&metadata.authorization_endpoint, &metadata.token_endpoint].into_iter();
        if !endpoints.chain(&metadata.registration_endpoint).all(|url| Url::parse(url).is_ok_and(|url| is_secure(&url)))
        {
            return Err("its authorization server has an endpoint that is not https".into());
        }
        manager.set_metadata(metadata.clone());
        Ok(Self { manager, metadata, client, is_assumed })
    }

    /// What tokens and clients are bound to.
    pub fn name(&self) -> &str {
        self.metadata.issuer.as_deref().unwrap_or(&self.metadata.token_endpoint)
    }

    pub fn must_be(&self, expected: Option<&str>) -> Result<(), String> {
        match expected.filter(|expected| *expected != self.name()) {
            Some(expected) => Err(format!("its issuer is {}, and the host's client is for {expected}", self.name())),
            None => Ok(()),
        }
    }

    /// The same before it is told of the host's client. A document that the entry names can claim any issuer.
    pub fn may_be_told(&self, credentials: &Credentials, expected: Option<&str>) -> Result<(), String> {
        if let Some((expected, document)) = expected.zip(credentials.remote.oauth.metadata_url.as_ref())
            && !Url::parse(expected).is_ok_and(|own| own.origin() == document.origin())
        {
            return Err(format!("its authServerMetadataUrl is not at {expected}, which the host's client is for"));
        }
        self.must_be(expected)
    }

    pub fn field(&self, name: &str) -> &Value {
        self.metadata.additional_fields.get(name).unwrap_or(&Value::Null)
    }

    pub fn takes_secret_in_body(&self) -> bool {
        let methods = self.field("token_endpoint_auth_methods_supported").as_array();
        let offers = |method: &str| methods.is_some_and(|methods| methods.iter().any(|own| own == method));
        offers("client_secret_post") && !offers("client_secret_basic")
    }

    /// Those of the entry, or else those that the server asks for together with the ones that were `granted`.
    pub async fn scopes(&self, credentials: &Credentials, granted: Vec<String>) -> Vec<String> {
        let asked =
            WWWAuthenticateParams::parse(&credentials.challenge_header().unwrap_or_default(), &credentials.remote.url);
        let asked: Vec<_> = asked.scope.unwrap_or_default().split_whitespace().map(str::to_owned).collect();
        let mut scopes = match credentials.remote.oauth.scopes.clone() {
            Some(pinned) => pinned,
            None if asked.is_empty() => [granted, self.manager.select_initial_scopes(&[]).await].concat(),
            None => [granted, asked].concat(),
        };
        let mut seen = std::collections::HashSet::new();
        scopes.retain(|scope| seen.insert(scope.clone()));
        scopes
    }
}
