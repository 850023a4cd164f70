//! Servers of the type `sdk`: the host carries their messages itself, or serves their tools with its own functions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender, WeakUnboundedSender};

use super::{Opened, Queue};
use crate::mcp::fault::Fault;
use crate::mcp::inbox::Inbox;
use crate::mcp::{Catalog, ServerConfig, limits};
use crate::runtime::lock;
use crate::{Error, ErrorKind, Operation, Result};

/// The server's end of a connection whose messages the host carries, each as JSON-RPC text. Clones are handles to the
/// same end, and dropping the last one closes it.
#[derive(Clone)]
pub struct Transport {
    /// `None` ends the connection.
    to_client: UnboundedSender<Option<String>>,
    from_client: Arc<tokio::sync::Mutex<UnboundedReceiver<String>>>,
    offers: Weak<Mutex<HashMap<String, Offer>>>,
}

impl Transport {
    /// Hands over a message from the server.
    pub fn send(&self, message: impl Into<String>) -> Result<()> {
        self.to_client.send(Some(message.into())).map_err(|_| Error::new(ErrorKind::Closed, "the transport is closed"))
    }

    /// The next message for the server, or `None` once the connection has ended.
    pub fn receive(&self) -> Operation<Option<String>> {
        let messages = self.from_client.clone();
        Operation::new(|_| async move { Ok(messages.lock().await.recv().await) })
    }

    /// Ends the connection, and fails the calls that are in flight.
    pub fn close(&self) {
        drop(self.to_client.send(None));
        // If no connection has taken it yet, nothing else would end `receive`.
        let is_unused = |offer: &Offer| matches!(offer, Offer::Transport(end) if end.server.upgrade().is_some_and(|its| its.same_channel(&self.to_client)));
        self.offers.upgrade().inspect(|offers| lock(offers).retain(|_, offer| !is_unused(offer)));
    }
}

struct ClientEnd {
    from_server: UnboundedReceiver<Option<String>>,
    to_server: UnboundedSender<String>,
    server: WeakUnboundedSender<Option<String>>,
}

enum Offer {
    Tools(Arc<Catalog>),
    /// Until a connection takes it.
    Transport(ClientEnd),
}

/// What the host has supplied, by the server's name.
#[derive(Clone, Default)]
pub(in crate::mcp) struct Offers(Arc<Mutex<HashMap<String, Offer>>>);

impl Offers {
    pub fn offer_tools(&self, config: &ServerConfig, catalog: Catalog) {
        lock(&self.0).insert(config.name.clone(), Offer::Tools(Arc::new(catalog)));
    }

    pub fn offer_transport(&self, config: &ServerConfig) -> Transport {
        let ((to_client, from_server), (to_server, from_client)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        lock(&self.0).insert(
            config.name.clone(),
            Offer::Transport(ClientEnd { from_server, to_server, server: to_client.downgrade() }),
        );
        Transport { to_client, from_client: Arc::new(from_client.into()), offers: Arc::downgrade(&self.0) }
    }

    pub fn tools(&self, config: &ServerConfig) -> Option<Arc<Catalog>> {
        let offers = config.is_hosted().then(|| lock(&self.0))?;
        if let Offer::Tools(catalog) = offers.get(&config.name)? { Some(catalog.clone()) } else { None }
    }

    pub fn withdraw(&self) {
        lock(&self.0).clear();
    }
}

pub(super) fn open(inbox: &Arc<Inbox>) -> Result<Opened, Fault> {
    let is_ours =
        |name: &String, offer: &mut Offer| *name == inbox.setup.config.name && matches!(offer, Offer::Transport(_));
    let offer = lock(&inbox.setup.offers.0).extract_if(is_ours).next();
    let Some((_, Offer::Transport(ClientEnd { mut from_server, to_server, .. }))) = offer else {
        return Err(Fault::Refused("the host has given it no tools and no open transport".into()));
    };
    let ((outlet, mut queue), inbox) = (Queue::open(inbox), inbox.clone());
    let life = async move {
        loop {
            tokio::select! {
                biased;
                () = inbox.closed() => return,
                message = from_server.recv() => match message.flatten() {
                    Some(message) if message.len() > limits::MESSAGE_BYTES => inbox.reject(&message, None, Fault::oversized()),
                    Some(message) => inbox.deliver(message.as_bytes(), None),
                    None => inbox.close(Fault::Broken("the host closed its transport".into())),
                },
                Some(message) = queue.recv() => drop(to_server.send(String::from_utf8_lossy(&message.body).into_owned())),
            }
        }
    };
    Ok((outlet, Box::pin(life)))
}
