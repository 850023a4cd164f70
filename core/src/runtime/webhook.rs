//! Posts for http hooks. The address guard sits inside name resolution, and the client connects to exactly the
//! addresses that it passed, so a name cannot give one answer to the check and another to the connection.

use std::fmt::Debug;
use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::{Arc, OnceLock};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Proxy};
use url::{Host, Url};

use super::http;
use crate::hooks::AddressGuard;
use crate::settings::Environment;
use crate::source::Owner;

/// How http hooks find their servers, for a host with a resolver or routing of its own. Both methods are called on a
/// background thread.
pub trait Network: Debug + Send + Sync {
    /// It may block.
    fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>>;

    /// The address to connect to for one that has passed the guard.
    fn route(&self, address: IpAddr) -> IpAddr {
        address
    }
}

#[derive(Debug)]
struct System;

impl Network for System {
    fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        Ok((name, 0).to_socket_addrs()?.map(|address| address.ip()).collect())
    }
}

#[derive(Clone)]
struct Guarded {
    guard: AddressGuard,
    network: Arc<dyn Network>,
}

impl Guarded {
    /// One bad address refuses them all.
    fn admit(&self, addresses: &[IpAddr], name: Option<&str>) -> Result<Vec<IpAddr>, String> {
        addresses.iter().try_for_each(|&address| self.guard.check(address, name))?;
        Ok(addresses.iter().map(|&address| self.network.route(address)).collect())
    }
}

impl Resolve for Guarded {
    fn resolve(&self, name: Name) -> Resolving {
        let this = self.clone();
        let lookup = tokio::task::spawn_blocking(move || {
            let found = this.network.resolve(name.as_str()).map_err(|error| error.to_string())?;
            this.admit(&found, Some(name.as_str()))
        });
        Box::pin(async { Ok(Box::new(lookup.await??.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs) })
    }
}

/// The clients of one snapshot, each made on first need.
pub(crate) struct Webhooks {
    guarded: Guarded,
    proxy: Option<String>,
    environment: Arc<Environment>,
    /// By whether it is for policy's hooks, then by whether it uses the proxy.
    clients: [[OnceLock<Result<Client, String>>; 2]; 2],
}

impl Webhooks {
    pub fn new(
        guard: AddressGuard,
        network: Option<Arc<dyn Network>>,
        proxy: Option<String>,
        environment: Arc<Environment>,
    ) -> Self {
        let guarded = Guarded { guard, network: network.unwrap_or_else(|| Arc::new(System)) };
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
        self.clients[usize::from(owner == Owner::Policy)][usize::from(proxy.is_some())].get_or_init(build).clone()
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
        for (name, value) in headers {
            let header = HeaderName::try_from(&name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, value) = header.ok_or_else(|| format!("its header {name:?} holds a character that none may"))?;
            sent.insert(name, value);
        }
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
