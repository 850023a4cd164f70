//! Opens a connection: the transport, the protocol's era, the first lists, and what is worth trying again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::auth::Credentials;
use super::config::{Endpoint, Wire};
use super::connection::Connection;
use super::fault::Fault;
use super::inbox::Inbox;
use super::link::{Handler, Link};
use super::setup::Setup;
use super::{Catalog, limits, transport};

const FIRST_RETRY: Duration = Duration::from_millis(250);

/// Dropping it closes the connection.
pub(super) struct Live {
    pub connection: Connection,
    /// How many of the server's list changes the catalog takes in.
    pub seen_changes: AtomicU64,
    _service: RunningService<RoleClient, Handler>,
    _is_held: oneshot::Sender<()>,
}

pub(super) struct Dialer {
    pub setup: Arc<Setup>,
    /// A remote server's.
    pub credentials: Option<Arc<Credentials>>,
    was_legacy: AtomicBool,
}

impl Dialer {
    pub fn new(setup: Setup) -> Self {
        let setup = Arc::new(setup);
        Self { credentials: Credentials::of(&setup).map(Arc::new), setup, was_legacy: AtomicBool::new(false) }
    }

    fn can_be_modern(&self) -> bool {
        let has_probe = match &self.setup.config.endpoint {
            Endpoint::Stdio { .. } => true,
            Endpoint::Remote(remote) => remote.wire == Wire::Http,
            Endpoint::Hosted | Endpoint::Unusable => false,
        };
        has_probe && !self.setup.is_legacy_only()
    }

    async fn open(&self, probes: bool) -> Result<Live, Fault> {
        let mut is_closed = self.setup.is_closed.subscribe();
        let (inbox, messages) = Inbox::new(self.setup.clone());
        let (outlet, life) = transport::open(&inbox, self.credentials.as_ref()).await?;
        let ((_is_held, released), watched) = (oneshot::channel(), inbox.clone());
        tokio::spawn(async move {
            let end = async {
                tokio::select! {
                    _ = released => {}
                    _ = is_closed.wait_for(|is_closed| *is_closed) => {}
                    () = watched.closed() => {}
                }
                watched.close(Fault::Broken("the connection was closed".into()));
            };
            tokio::join!(life, end);
        });
        let probing =
            ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None };
        let (link, mode) = (
            Link::new(inbox.clone(), outlet.clone(), messages),
            if probes { probing } else { ClientLifecycleMode::Initialize },
        );
        let service = Handler(self.setup.clone()).serve_with_lifecycle(link, mode).await;
        let service = service.map_err(|error| inbox.failure().unwrap_or_else(|| Fault::Refused(error.to_string())))?;
        let version = service.peer_info().map(|info| info.protocol_version.clone()).unwrap_or_default();
        let connection = Connection::new(version, inbox, outlet);
        Ok(Live { connection, seen_changes: AtomicU64::new(0), _service: service, _is_held })
    }

    async fn negotiate(&self) -> Result<Live, Fault> {
        let probes = self.can_be_modern() && !self.was_legacy.load(Ordering::Relaxed);
        let live = match self.open(probes).await {
            // Some older servers do not survive the probe, and one that was older may have been upgraded.
            Err(fault @ (Fault::Broken(_) | Fault::Rpc { .. } | Fault::Refused(_))) if self.can_be_modern() => self
                .open(!probes)
                .await
                .map_err(|second| if let Fault::Unauthorized(_) = second { second } else { fault })?,
            opened => opened?,
        };
        self.was_legacy.store(!live.connection.is_modern, Ordering::Relaxed);
        Ok(live)
    }

    async fn attempt(&self) -> Result<(Live, Catalog), Fault> {
        let live = self.negotiate().await?;
        live.seen_changes.store(*live.connection.inbox.changes.borrow(), Ordering::Relaxed);
        let catalog = Catalog::fetch(&live.connection, None).await?;
        Ok((live, catalog))
    }

    async fn persist(&self) -> Result<(Live, Catalog), Fault> {
        if let Some(credentials) = &self.credentials {
            credentials.run_helper().await.map_err(Fault::Refused)?;
            for retry in 0..limits::CONNECT_RETRIES {
                match self.attempt().await {
                    Err(Fault::Unsent(_) | Fault::Unavailable(_) | Fault::Expired) => {
                        sleep(FIRST_RETRY * (1 << retry)).await
                    }
                    settled => return settled,
                }
            }
        }
        self.attempt().await
    }

    /// On the background thread only.
    pub async fn dial(&self) -> Result<(Live, Catalog), Fault> {
        let (limit, mut is_closed) = (self.setup.connect_timeout(), self.setup.is_closed.subscribe());
        tokio::select! {
            biased;
            _ = is_closed.wait_for(|is_closed| *is_closed) => Err(Fault::Refused("it is closed".into())),
            dialled = timeout(limit, self.persist()) => {
                dialled.unwrap_or_else(|_| Err(Fault::Refused(format!("it was not ready in {} s", limit.as_secs_f64()))))
            }
        }
    }
}
