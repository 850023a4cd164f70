//! What every HTTP client here has in common: TLS, proxies, and a cap on what is read.

use std::error::Error;
use std::sync::{Arc, OnceLock};

use reqwest::{ClientBuilder, NoProxy, Proxy, Response, redirect};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use crate::limits;
use crate::settings::Environment;
use crate::source::Owner;

/// Trusts the system's authorities and those in `NODE_EXTRA_CA_CERTS`.
pub(crate) fn tls(environment: &Environment, owner: Owner) -> Result<ClientConfig, String> {
    static SYSTEM: OnceLock<Vec<CertificateDer<'static>>> = OnceLock::new();
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(SYSTEM.get_or_init(|| rustls_native_certs::load_native_certs().certs).clone());
    if let Some(file) = environment.get("NODE_EXTRA_CA_CERTS", owner).filter(|file| !file.is_empty()) {
        let extra = CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        roots.add_parsable_certificates(extra.map_err(|error| format!("NODE_EXTRA_CA_CERTS: {file}: {error}"))?);
    }
    // Named here, since installing a default provider would change the host's.
    let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().map_err(|error| error.to_string())?;
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

/// A client that follows no redirect, uses no proxy and sends nothing twice.
pub(crate) fn direct(environment: &Environment, owner: Owner) -> Result<ClientBuilder, String> {
    Ok(ClientBuilder::new()
        .tls_backend_preconfigured(tls(environment, owner)?)
        .user_agent(concat!("agentcore/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .retry(reqwest::retry::never())
        .no_proxy())
}

/// The same, through the proxies that the environment names. Loopback is always reached directly.
pub(crate) fn proxied(environment: &Environment, owner: Owner) -> Result<ClientBuilder, String> {
    let variable = |name: &str| {
        let value = environment.get(&name.to_lowercase(), owner).or_else(|| environment.get(name, owner));
        value.filter(|value| !value.is_empty())
    };
    let exempt = NoProxy::from_string(&format!("localhost,127.0.0.0/8,::1,{}", variable("NO_PROXY").unwrap_or("")));
    let proxies = [
        ("HTTPS_PROXY", variable("HTTPS_PROXY").map(Proxy::https)),
        ("HTTP_PROXY", variable("HTTP_PROXY").map(Proxy::http)),
        ("ALL_PROXY", variable("ALL_PROXY").map(Proxy::all)),
    ];
    proxies.into_iter().try_fold(direct(environment, owner)?, |builder, (name, proxy)| match proxy {
        Some(Ok(proxy)) => Ok(builder.proxy(proxy.no_proxy(exempt.clone()))),
        Some(Err(_)) => Err(format!("{name} is not a URL")),
        None => Ok(builder),
    })
}

/// The innermost cause, without the URL, which may hold a secret.
pub(crate) fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

pub(crate) async fn body(mut response: Response) -> Result<String, String> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(cause)? {
        if bytes.len() + chunk.len() > limits::OUTPUT_BYTES {
            return Err(format!("its answer is larger than {} MiB", limits::OUTPUT_BYTES >> 20));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
