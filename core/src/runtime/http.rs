//! What every HTTP client here has in common: TLS, proxies, and a cap on what is read.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{ClientBuilder, NoProxy, Proxy, Response, redirect};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use rustls::{ClientConfig, RootCertStore};

use crate::limits;
use crate::settings::Environment;
use crate::source::Owner;

/// Common servers close an idle connection after five seconds. A request sent just then fails, and cannot be sent again.
const KEEP_ALIVE: Duration = Duration::from_secs(4);
pub(crate) const EVENT_STREAM: &str = "text/event-stream";
const PROXY_VARIABLES: [&str; 3] = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"];

/// The lower-case spelling wins.
fn variable<'a>(environment: &'a Environment, name: &str, owner: Owner) -> Option<&'a str> {
    let value = environment.get(&name.to_lowercase(), owner).or_else(|| environment.get(name, owner));
    value.filter(|value| !value.is_empty())
}

fn read_pem(file: &str) -> Result<String, String> {
    std::fs::read(file).and_then(|bytes| crate::decode_text(&bytes)).map_err(|error| error.to_string())
}

fn certificates(variable: &str, file: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let parse = |text: String| CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<_, _>>();
    let read = read_pem(file).and_then(|text| parse(text).map_err(|error| error.to_string()));
    read.map_err(|error| format!("{variable}: {file}: {error}"))
}

fn private_key(file: &str, passphrase: Option<&str>) -> Result<PrivateKeyDer<'static>, String> {
    let text = read_pem(file)?;
    let Some(start) = text.find("-----BEGIN ENCRYPTED PRIVATE KEY-----") else {
        return PrivateKeyDer::from_pem_slice(text.as_bytes()).map_err(|_| "it holds no key that can be read".into());
    };
    let passphrase = passphrase.ok_or("it needs CLAUDE_CODE_CLIENT_KEY_PASSPHRASE")?;
    let block = text[start..].split_inclusive("-----END ENCRYPTED PRIVATE KEY-----").next().unwrap_or_default();
    let decrypt = || {
        let (_, sealed) = pkcs8::Document::from_pem(block).ok()?;
        pkcs8::EncryptedPrivateKeyInfoRef::try_from(sealed.as_bytes()).ok()?.decrypt(passphrase).ok()
    };
    let key = decrypt().ok_or("the passphrase does not open it")?;
    Ok(PrivatePkcs8KeyDer::from(key.as_bytes().to_vec()).into())
}

/// Trusts the system's authorities and those in `NODE_EXTRA_CA_CERTS`, and shows `CLAUDE_CODE_CLIENT_CERT` if asked.
fn tls(environment: &Environment, owner: Owner) -> Result<ClientConfig, String> {
    static SYSTEM: OnceLock<Vec<CertificateDer<'static>>> = OnceLock::new();
    let mut roots = RootCertStore::empty();
    // Finding none is not remembered, since we may only have been short of descriptors.
    let system = SYSTEM.get().cloned().unwrap_or_else(|| rustls_native_certs::load_native_certs().certs);
    if !system.is_empty() {
        SYSTEM.get_or_init(|| system.clone());
    }
    roots.add_parsable_certificates(system);
    let variable = |name| variable(environment, name, owner);
    if let Some(file) = variable("NODE_EXTRA_CA_CERTS") {
        roots.add_parsable_certificates(certificates("NODE_EXTRA_CA_CERTS", file)?);
    }
    // Named here, since installing a default provider would change the host's.
    #[expect(deprecated, reason = "the other provider needs CMake on some platforms, and is several times the size")]
    let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().map_err(|error| error.to_string())?;
    let builder = builder.with_root_certificates(roots);
    let Some(chain) = variable("CLAUDE_CODE_CLIENT_CERT") else { return Ok(builder.with_no_client_auth()) };
    let file = variable("CLAUDE_CODE_CLIENT_KEY").unwrap_or(chain);
    let key = private_key(file, variable("CLAUDE_CODE_CLIENT_KEY_PASSPHRASE"));
    let key = key.map_err(|cause| format!("CLAUDE_CODE_CLIENT_KEY: {file}: {cause}"))?;
    let config = builder.with_client_auth_cert(certificates("CLAUDE_CODE_CLIENT_CERT", chain)?, key);
    config.map_err(|error| format!("CLAUDE_CODE_CLIENT_CERT: {error}"))
}

/// A client that follows no redirect, uses no proxy and sends nothing twice.
pub(crate) fn direct(environment: &Environment, owner: Owner) -> Result<ClientBuilder, String> {
    Ok(ClientBuilder::new()
        .tls_backend_preconfigured(tls(environment, owner)?)
        .user_agent(concat!("agentcore/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .referer(false)
        .retry(reqwest::retry::never())
        .pool_idle_timeout(KEEP_ALIVE)
        .no_proxy())
}

/// The same, through the proxies that the environment names. Loopback is always reached directly.
pub(crate) fn proxied(environment: &Environment, owner: Owner) -> Result<ClientBuilder, String> {
    let variable = |name| variable(environment, name, owner);
    let exempt = NoProxy::from_string(&format!("localhost,127.0.0.0/8,::1,{}", variable("NO_PROXY").unwrap_or("")));
    let [https, http, all] = PROXY_VARIABLES.map(variable);
    let proxies = [https.map(Proxy::https), http.map(Proxy::http), all.map(Proxy::all)];
    PROXY_VARIABLES.into_iter().zip(proxies).try_fold(direct(environment, owner)?, |builder, (name, proxy)| match proxy
    {
        Some(Ok(proxy)) => Ok(builder.proxy(proxy.no_proxy(exempt.clone()))),
        Some(Err(_)) => Err(format!("{name} is not a URL")),
        None => Ok(builder),
    })
}

pub(crate) fn proxy_hosts(environment: &Environment, owner: Owner) -> impl Iterator<Item = String> {
    PROXY_VARIABLES.into_iter().filter_map(move |name| {
        let authority = variable(environment, name, owner)?.rsplit("://").next()?;
        Some(url::Url::parse(&format!("http://{authority}")).ok()?.host_str()?.to_owned())
    })
}

/// No error holds its value.
pub(crate) fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    let known = HeaderName::try_from(name).map_err(|_| "a header's name is not valid")?;
    let mut value =
        HeaderValue::try_from(value).map_err(|_| format!("the header {known} holds a control character"))?;
    value.set_sensitive(true);
    Ok((known, value))
}

/// Counted first, since a map panics when it is full.
pub(crate) fn headers<T: AsRef<str>>(given: impl ExactSizeIterator<Item = (T, T)>) -> Result<HeaderMap, String> {
    if given.len() > limits::HEADERS {
        return Err(format!("it has more than {} headers", limits::HEADERS));
    }
    given.map(|(name, value)| header(name.as_ref(), value.as_ref())).collect()
}

pub(crate) fn is_event_stream(response: &Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    kind.is_some_and(|kind| kind.to_ascii_lowercase().starts_with(EVENT_STREAM))
}

/// The innermost cause, without the URL, which may hold a secret.
pub(crate) fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

pub(crate) enum BodyError {
    Broken(reqwest::Error),
    LargerThan(usize),
}

impl From<BodyError> for String {
    fn from(error: BodyError) -> Self {
        match error {
            BodyError::Broken(error) => cause(error),
            BodyError::LargerThan(limit) => format!("its answer is larger than {} MiB", limit >> 20),
        }
    }
}

pub(crate) async fn bytes(mut response: Response, limit: usize) -> Result<Vec<u8>, BodyError> {
    let announced = response.content_length().unwrap_or_default() as usize;
    if announced > limit {
        return Err(BodyError::LargerThan(limit));
    }
    let mut bytes = Vec::with_capacity(announced);
    while let Some(chunk) = response.chunk().await.map_err(BodyError::Broken)? {
        if bytes.len() + chunk.len() > limit {
            return Err(BodyError::LargerThan(limit));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

pub(crate) async fn body(response: Response) -> Result<String, String> {
    Ok(String::from_utf8_lossy(&bytes(response, limits::OUTPUT_BYTES).await?).into_owned())
}
