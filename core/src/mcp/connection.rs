//! One request on one connection: its timers, its progress, and the questions that come while it runs.
//!
//! It goes straight to the transport, since passing through `rmcp`'s task takes a third of a small call.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use reqwest::header::HeaderMap;
use rmcp::model::{ProtocolVersion, RequestMetaObject};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

use super::fault::Fault;
use super::inbox::{Event, Inbox, Purpose, Ticket};
use super::setup::Timers;
use super::transport::{Outgoing, Outlet, Request};
use super::{Caller, limits, link};
use crate::wire::Object;

/// Above those that `rmcp` gives the handshake.
const FIRST_ID: i64 = 10;

/// A handle that can be used from any thread. It does not keep the connection open.
#[derive(Clone)]
pub(super) struct Connection {
    pub inbox: Arc<Inbox>,
    pub version: ProtocolVersion,
    /// Every request names its version, and there is no session.
    pub is_modern: bool,
    /// What each request says of us, since there is no session to remember it.
    about: Arc<RequestMetaObject>,
    outlet: Arc<dyn Outlet>,
    next_id: Arc<AtomicI64>,
    runtime: Handle,
}

#[derive(Serialize)]
struct Message<'a> {
    jsonrpc: &'static str,
    id: i64,
    method: &'a str,
    params: Params<'a>,
}

#[derive(Serialize)]
struct Params<'a> {
    #[serde(flatten)]
    own: &'a Value,
    _meta: Meta<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Meta<'a> {
    #[serde(flatten)]
    about: &'a Object,
    progress_token: i64,
}

/// Tells the server when nobody waits for an answer any more.
struct Outstanding<'a>(&'a Connection, Option<i64>);

impl Drop for Outstanding<'_> {
    fn drop(&mut self) {
        if let Some(id) = self.1.take() {
            let notice = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
            let connection = self.0.clone();
            // Not from here, which may be a forked child.
            self.0.runtime.spawn(async move {
                connection.inbox.forget(id);
                connection.send(notice.to_string().into(), None);
            });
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
    pub fn new(version: ProtocolVersion, inbox: Arc<Inbox>, outlet: Arc<dyn Outlet>) -> Self {
        let (is_modern, mut about) = (!version.has_initialize(), RequestMetaObject::default());
        if is_modern {
            let introduction = link::introduction();
            about.set_protocol_version(version.clone());
            about.set_client_info(introduction.client_info);
            about.set_client_capabilities(introduction.capabilities);
        }
        let (about, next_id) = (about.into(), Arc::new(FIRST_ID.into()));
        Self { inbox, version, is_modern, about, outlet, next_id, runtime: Handle::current() }
    }

    fn send(&self, body: Vec<u8>, request: Option<Request>) {
        let work = self.outlet.clone().send(Outgoing { body, request, ends_handshake: false, room: None });
        drop(work.map(|work| self.runtime.spawn(work)));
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
        params: &Value,
        headers: HeaderMap,
        timers: Timers,
    ) -> Result<Value, Fault> {
        let (events, mut happenings) = mpsc::channel(limits::QUEUED_EVENTS);
        let (session, fault) = (caller.session().map(str::to_owned), Default::default());
        let ticket = Arc::new(Ticket { session, events, headers, first_byte: timers.first_byte, fault });
        let (id, (answer, mut answered)) = (self.next_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        let params = Params { own: params, _meta: Meta { about: &self.about, progress_token: id } };
        let body = serde_json::to_vec(&Message { jsonrpc: "2.0", id, method, params });
        let body = body.map_err(|error| Fault::Refused(error.to_string()))?;
        let settled = self.inbox.expect(id, Purpose::Request { ticket: ticket.clone(), answer });
        let settled = settled.ok_or_else(|| Fault::Unsent("it has closed the connection".into()))?;
        let (method, modern_version) = (method.to_owned(), self.is_modern.then(|| self.version.clone()));
        self.send(body, Some(Request { id, method, modern_version, ticket: Some(ticket.clone()), settled }));
        let mut outstanding = Outstanding(self, Some(id));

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
                answer = &mut answered => break answer,
                Some(()) = questions.next() => {}
                () = std::future::ready(()), if Instant::now() >= deadline => return Err(silence("no answer", timers.total)),
                Some(event) = happenings.recv() => questions.extend(take(event)),
                () = &mut alarm => if Instant::now() < deadline && self.inbox.questions.load(Ordering::Relaxed) == 0 {
                    return Err(silence("no answer or progress", timers.idle.unwrap_or_default()));
                },
            }
            alarm.as_mut().reset(next_alarm());
        };
        // A server that has merely not begun to answer is told that the call is cancelled.
        outstanding.1.take_if(|_| answer.is_ok() || !matches!(ticket.fault.get(), Some(Fault::Unanswered(_))));

        questions.extend(std::iter::from_fn(|| happenings.try_recv().ok()).filter_map(take));
        // A question does not say which call it is for, so an open one may be another's.
        if !questions.is_empty() && self.inbox.has_calls() {
            questions.count().await;
        }
        answer.map_err(|_| {
            ticket.fault.get().cloned().unwrap_or_else(|| Fault::Broken("the connection was closed".into()))
        })
    }
}
