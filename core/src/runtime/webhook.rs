//! Posts for http hooks, behind the address guard.

use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Proxy};
use url::{Host, Url};

use super::{Guarded, Network, http};
use crate::hooks::AddressGuard;
use crate::settings::Environment;
use crate::source::Owner;

/// The clients of one snapshot, each made on first need.
pub(crate) struct Webhooks {
    guarded: Guarded,
    proxy: Option<String>,
    environment: Arc<Environment>,
    /// By whether it is for policy's hooks, then by whether it uses the proxy.
    clients: [[OnceLock<Client>; 2]; 2],
}

impl Webhooks {
    pub fn new(
        guard: AddressGuard,
        network: Option<Arc<dyn Network>>,
        proxy: Option<String>,
        environment: Arc<Environment>,
    ) -> Self {
        let guarded = Guarded::new(network, move |address, name| guard.check(address, name));
        Self { guarded, proxy, environment, clients: Default::default() }
    }

    fn client(&self, owner: Owner, is_local: bool) -> Result<Client, String> {
        let proxy = self.proxy.as_ref().filter(|_| !is_local);
        let build = || {
            let builder = http::direct(&self.environment, owner)?;
            let builder = match proxy {
                Some(proxy) => builder.proxy(Proxy::all(proxy).map_err(|_| "the option hooks.proxy is not a URL")?),
                None => builder.dns_resolver(self.guarded.clone()),
            };
            builder.build().map_err(http::cause)
        };
        let slot = &self.clients[usize::from(owner == Owner::Policy)][usize::from(proxy.is_some())];
        slot.get().cloned().map_or_else(|| build().map(|client| slot.get_or_init(|| client).clone()), Ok)
    }

    /// On the background thread only. Gives the body of a 2xx answer. No error holds a header's value.
    pub async fn post(
        &self,
        mut url: Url,
        headers: Vec<(String, String)>,
        body: String,
        owner: Owner,
    ) -> Result<String, String> {
        let mut sent = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        sent.extend(http::headers(headers.into_iter())?);
        // An address in the URL never reaches the resolver.
        let literal: Option<IpAddr> = match url.host() {
            Some(Host::Ipv4(address)) => Some(address.into()),
            Some(Host::Ipv6(address)) => Some(address.into()),
            _ => None,
        };
        let is_local = literal.map_or(url.host_str() == Some("localhost"), |address| address.is_loopback());
        for address in self.guarded.admit(literal.as_slice(), None)? {
            url.set_ip_host(address).map_err(|()| "its URL has no host")?;
        }
        let request = self.client(owner, is_local)?.post(url).headers(sent).body(body);
        let response = request.send().await.map_err(|error| format!("it cannot be reached: {}", http::cause(error)))?;
        match response.status() {
            status if status.is_success() => http::body(response).await,
            status if status.is_redirection() => Err(format!("it answered {status}, and redirects are not followed")),
            status => Err(format!("it answered {status}")),
        }
    }
}
