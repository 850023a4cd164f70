//! Name resolution with a check inside it. The client connects to exactly the addresses that passed, so a name cannot
//! give one answer to the check and another to the connection.

use std::fmt::Debug;
use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};

/// How http hooks and OAuth issuers are found, for a host with a resolver or routing of its own. Both methods are called
/// on a background thread.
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

/// Takes an address, and the name that resolved to it unless the URL holds the address itself.
type Check = dyn Fn(IpAddr, Option<&str>) -> Result<(), String> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Guarded {
    network: Arc<dyn Network>,
    check: Arc<Check>,
}

impl Guarded {
    pub fn new(
        network: Option<Arc<dyn Network>>,
        check: impl Fn(IpAddr, Option<&str>) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        Self { network: network.unwrap_or_else(|| Arc::new(System)), check: Arc::new(check) }
    }

    /// One bad address refuses them all.
    pub fn admit(&self, addresses: &[IpAddr], name: Option<&str>) -> Result<Vec<IpAddr>, String> {
        addresses.iter().try_for_each(|&address| (self.check)(address, name))?;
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
