//! One request on one connection: its timers, its progress, and the questions that come while it runs.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use reqwest::header::HeaderMap;
use rmcp::model::{CancelledNotificationParam, ClientRequest, CustomRequest, RequestId, ServerResult};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleClient};
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

use super::fault::Fault;
use super::inbox::{Event, Inbox, Ticket};
use super::setup::Timers;
use super::{Caller, limits};

/// A handle that can be used from any thread. It does not keep the connection open.
#[derive(Clone)]
pub(super) struct Connection {
    pub inbox: Arc<Inbox>,
    pub version: String,
    /// Every request names its version, and there is no session.
    pub is_modern: bool,
    peer: Peer<RoleClient>,
    runtime: Handle,
}

/// Tells the server when nobody waits for an answer any more.
struct Outstanding<'a>(&'a Connection, Option<RequestId>);

impl Drop for Outstanding<'_> {
    fn drop(&mut self) {
        if let Some(id) = self.1.take() {
            let (peer, notice) = (self.0.peer.clone(), CancelledNotificationParam::new(Some(id), None));
            self.0.runtime.spawn(async move { peer.notify_cancelled(notice).await });
        }
    }
}

/// Pauses the idle timer of every call on the connection, since any of them may be the one that waits for the user.
struct Asking<'a>(&'a Inbox);

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.0.questions.fetch_sub(1, Ordering::Relaxed);
    }
}

fn silence(what: &str, limit: Duration) -> Fault {
    Fault::Unanswered(format!("it gave {what} in {} s", limit.as_secs_f64()))
}

impl Connection {
    /// On the background thread only.
    pub fn new(peer: Peer<RoleClient>, inbox: Arc<Inbox>) -> Self {
        let version = peer.peer_info().map(|info| info.protocol_version.clone()).unwrap_or_default();
        let is_modern = !version.has_initialize();
        Self { inbox, version: version.to_string(), is_modern, peer, runtime: Handle::current() }
    }

    async fn put(&self, caller: &dyn Caller, question: Value, mut reply: oneshot::Sender<Value>) {
        self.inbox.questions.fetch_add(1, Ordering::Relaxed);
        let _asking = Asking(&self.inbox);
        tokio::select! {
            answer = caller.elicit(question) => drop(reply.send(answer)),
            () = reply.closed() => {}
        }
    }

    /// Sends it once, whatever happens.
    pub async fn request(
        &self,
        caller: &dyn Caller,
        method: &str,
        params: Value,
        headers: HeaderMap,
        timers: Timers,
    ) -> Result<Value, Fault> {
        let (events, mut happenings) = mpsc::channel(limits::QUEUED_EVENTS);
        let (session, (is_sent, fault)) = (caller.session().map(str::to_owned), Default::default());
        let ticket = Arc::new(Ticket { session, events, headers, first_byte: timers.first_byte, is_sent, fault });
        let fault = || {
            ticket.fault.get().cloned().unwrap_or_else(|| match ticket.is_sent.load(Ordering::Acquire) {
                true => Fault::Broken("the connection was closed".into()),
                false => Fault::Unsent("it has closed the connection".into()),
            })
        };
        let mut request = CustomRequest::new(method, Some(params));
        request.extensions.insert(ticket.clone());
        let sent =
            self.peer.send_request_with_option(ClientRequest::CustomRequest(request), PeerRequestOptions::default());
        let mut handle = sent.await.map_err(|_| fault())?;
        let mut outstanding = Outstanding(self, Some(handle.id.clone()));

        let deadline = Instant::now() + timers.total;
        let next_alarm = || timers.idle.map_or(deadline, |idle| deadline.min(Instant::now() + idle));
        let alarm = {
            let _context = self.runtime.enter();
            sleep_until(next_alarm())
        };
        tokio::pin!(alarm);
        let mut questions = FuturesUnordered::new();
        let take = |event| match event {
            Event::Progress(report) => {
                caller.progress(&report);
                None
            }
            Event::Question(question, reply) => Some(self.put(caller, question, reply)),
        };
        let answer = loop {
            tokio::select! {
                biased;
                answer = &mut handle.rx => break answer,
                Some(()) = questions.next() => {}
                () = std::future::ready(()), if Instant::now() >= deadline => return Err(silence("no answer", timers.total)),
                Some(event) = happenings.recv() => questions.extend(take(event)),
                () = &mut alarm => if Instant::now() < deadline && self.inbox.questions.load(Ordering::Relaxed) == 0 {
                    return Err(silence("no answer or progress", timers.idle.unwrap_or_default()));
                },
            }
            alarm.as_mut().reset(next_alarm());
        };
        outstanding.1 = None;

        questions.extend(std::iter::from_fn(|| happenings.try_recv().ok()).filter_map(take));
        // A question does not say which call it is for, so an open one may be another's.
        if !questions.is_empty() && self.inbox.has_calls() {
            questions.count().await;
        }
        match answer {
            Ok(Ok(ServerResult::CustomResult(result))) => Ok(result.0),
            _ => Err(fault()),
        }
    }
}
