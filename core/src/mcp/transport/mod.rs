//! The five ways to reach a server. Each takes messages through an [`Outlet`], and leaves what comes back in the inbox.
//!
//! `rmcp`'s own cannot say whether a request that failed was sent, which decides whether it may be sent again.

pub(super) mod hosted;
mod http;
mod remote;
mod sse;
mod stdio;
mod websocket;

use std::sync::Arc;

use futures::future::BoxFuture;
use rmcp::model::ProtocolVersion;
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};

use super::auth::Credentials;
use super::config::{Endpoint, Wire};
use super::fault::Fault;
use super::inbox::{Inbox, Ticket};

pub(super) struct Outgoing {
    pub body: Vec<u8>,
    pub request: Option<Request>,
    /// It is `notifications/initialized`.
    pub ends_handshake: bool,
    /// An answer's share of what may wait for the server, held until it is written.
    pub room: Option<Arc<OwnedSemaphorePermit>>,
}

pub(super) struct Request {
    pub id: i64,
    pub method: String,
    pub modern_version: Option<ProtocolVersion>,
    /// A request of the handshake has none.
    pub ticket: Option<Arc<Ticket>>,
    /// Ends when it has been answered, has failed or was cancelled.
    pub settled: oneshot::Receiver<()>,
}

pub(super) trait Outlet: Send + Sync {
    /// Gives the work that is left to do, if any.
    fn send(self: Arc<Self>, message: Outgoing) -> Option<BoxFuture<'static, ()>>;
}

/// An outlet, and what runs the transport until the inbox is closed and then shuts it down.
type Opened = (Arc<dyn Outlet>, BoxFuture<'static, ()>);

/// For a transport that writes one message after another.
struct Queue(mpsc::UnboundedSender<Outgoing>, Arc<Inbox>);

impl Queue {
    fn open(inbox: &Arc<Inbox>) -> (Arc<Self>, mpsc::UnboundedReceiver<Outgoing>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Arc::new(Self(sender, inbox.clone())), receiver)
    }
}

impl Outlet for Queue {
    fn send(self: Arc<Self>, message: Outgoing) -> Option<BoxFuture<'static, ()>> {
        if let Err(returned) = self.0.send(message) {
            returned.0.fail_unsent(&self.1);
        }
        None
    }
}

impl Outgoing {
    /// The handshake is left to fail with the connection, whose end says more.
    fn fail_unsent(&self, inbox: &Inbox) {
        if let Some(Request { id, ticket: Some(_), .. }) = self.request {
            inbox.fail(id, Fault::Unsent("it has closed the connection".into()));
        }
    }
}

/// On the background thread only.
pub(super) async fn open(inbox: &Arc<Inbox>, credentials: Option<&Arc<Credentials>>) -> Result<Opened, Fault> {
    match (&inbox.setup.config.endpoint, credentials) {
        (Endpoint::Stdio { argv, env }, _) => stdio::open(inbox, argv, env),
        (_, Some(credentials)) => {
            let client = remote::Client::new(credentials)?;
            match credentials.remote.wire {
                Wire::Http => Ok(http::open(inbox, client)),
                Wire::Sse => sse::open(inbox, client).await,
                Wire::WebSocket => websocket::open(inbox, client).await,
            }
        }
        (_, None) => hosted::open(inbox),
    }
}
