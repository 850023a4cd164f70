//! The requests in flight on one connection, and where each message from the server goes.

mod decode;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

pub(super) use decode::{EDGE_BYTES, id_in};
use reqwest::header::HeaderMap;
use rmcp::model::{
    CustomRequest, ErrorCode, ErrorData, GetExtensions, JsonRpcMessage, RequestId, ServerJsonRpcMessage, ServerRequest,
    ServerResult,
};
use serde_json::{Value, json};
use tokio::sync::{Notify, Semaphore, mpsc, oneshot, watch};

use super::fault::Fault;
use super::limits;
use super::setup::Setup;
use crate::runtime::lock;
use crate::wire;

pub(super) enum Event {
    Progress(Value),
    Question(Value, oneshot::Sender<Value>),
}

/// What a request shares with its transport, and with the questions that come while it runs.
pub(super) struct Ticket {
    pub session: Option<String>,
    pub events: mpsc::Sender<Event>,
    pub headers: HeaderMap,
    pub first_byte: Duration,
    pub fault: OnceLock<Fault>,
}

pub(super) enum Purpose {
    Probe,
    Initialize,
    /// Its id is its progress token too. A failure is left in the ticket.
    Request {
        ticket: Arc<Ticket>,
        answer: oneshot::Sender<Value>,
    },
}

struct Pending {
    purpose: Purpose,
    /// Dropped to tell the transport that nobody waits any more.
    _waiting: oneshot::Sender<()>,
}

#[derive(Default)]
struct State {
    pending: BTreeMap<i64, Pending>,
    /// Gone once the connection has ended.
    ready: Option<mpsc::UnboundedSender<ServerJsonRpcMessage>>,
    /// What ended the handshake or the connection.
    failure: Option<Fault>,
    /// The result of the handshake.
    greeting: Value,
}

pub(super) struct Inbox {
    pub setup: Arc<Setup>,
    state: Mutex<State>,
    is_closed: watch::Sender<bool>,
    /// How often the server has said that a list changed.
    pub changes: watch::Sender<u64>,
    /// Questions that wait for the user.
    pub questions: AtomicUsize,
    /// Calls still work, but what the server says unasked no longer arrives.
    pub deafened: Notify,
    open_requests: Arc<Semaphore>,
}

/// Only what `rmcp` acts on, so that a field that it does not expect cannot fail the handshake.
fn handshake_result(purpose: &Purpose, result: &Value) -> serde_json::Result<ServerResult> {
    if let Purpose::Probe = purpose {
        let versions = &result["supportedVersions"];
        let bare = json!({
            "resultType": "complete", "supportedVersions": versions, "capabilities": {}, "ttlMs": 0, "cacheScope": "private",
        });
        return serde_json::from_value(bare).map(ServerResult::DiscoverResult);
    }
    let (version, about) = (&result["protocolVersion"], json!({"name": "", "version": ""}));
    serde_json::from_value(json!({"protocolVersion": version, "capabilities": {}, "serverInfo": about}))
        .map(ServerResult::InitializeResult)
}

impl State {
    fn pass_on(&self, message: ServerJsonRpcMessage) {
        if let Some(ready) = &self.ready {
            drop(ready.send(message));
        }
    }

    fn tickets(&self) -> impl DoubleEndedIterator<Item = (i64, &Arc<Ticket>)> {
        self.pending.iter().filter_map(|(id, pending)| match &pending.purpose {
            Purpose::Request { ticket, .. } => Some((*id, ticket)),
            _ => None,
        })
    }

    /// The call on whose stream a question came, or else the latest call of the only session that has any.
    fn addressee(&self, stream: Option<i64>) -> Option<Arc<Ticket>> {
        let calls = || self.tickets().filter(|(_, ticket)| ticket.session.is_some());
        let mut candidates = calls().filter(|(id, _)| stream.is_none_or(|own| own == *id)).map(|(_, ticket)| ticket);
        let latest = candidates.next_back()?;
        candidates.all(|ticket| ticket.session == latest.session).then(|| latest.clone())
    }
}

impl Inbox {
    pub fn new(setup: Arc<Setup>) -> (Arc<Self>, mpsc::UnboundedReceiver<ServerJsonRpcMessage>) {
        let (ready, messages) = mpsc::unbounded_channel();
        let state = Mutex::new(State { ready: Some(ready), ..State::default() });
        let (is_closed, changes, questions, deafened) = Default::default();
        let open_requests = Arc::new(Semaphore::new(limits::OPEN_SERVER_REQUESTS));
        (Arc::new(Self { setup, state, is_closed, changes, questions, deafened, open_requests }), messages)
    }

    /// The receiver ends when the request has. `None` if the connection has ended.
    pub fn expect(&self, id: i64, purpose: Purpose) -> Option<oneshot::Receiver<()>> {
        let (mut state, (_waiting, settled)) = (lock(&self.state), oneshot::channel());
        state.ready.as_ref()?;
        state.pending.insert(id, Pending { purpose, _waiting });
        Some(settled)
    }

    pub fn is_pending(&self, id: i64) -> bool {
        lock(&self.state).pending.contains_key(&id)
    }

    /// Whether no other request is in flight.
    pub fn is_alone(&self) -> bool {
        lock(&self.state).pending.len() <= 1
    }

    pub fn has_calls(&self) -> bool {
        lock(&self.state).tickets().any(|(_, ticket)| ticket.session.is_some())
    }

    pub fn forget(&self, id: i64) {
        lock(&self.state).pending.remove(&id);
    }

    pub fn fail(&self, id: i64, fault: Fault) {
        let mut state = lock(&self.state);
        let Some(pending) = state.pending.remove(&id) else { return };
        let error = match &fault {
            Fault::Rpc { code, message, data } => {
                ErrorData::new(ErrorCode(*code as i32), message.clone(), Some(data.clone()))
            }
            other => ErrorData::internal_error(other.to_string(), None),
        };
        match (pending.purpose, fault) {
            (Purpose::Request { ticket, answer }, fault) => return drop((ticket.fault.set(fault), answer)),
            // These say nothing of the protocol that it speaks, whereas any other error means the older one.
            (Purpose::Probe, fault @ (Fault::Unsent(_) | Fault::Unauthorized(_) | Fault::Unavailable(502..=504))) => {
                drop(state);
                return self.close(fault);
            }
            (Purpose::Probe, _) => {}
            (Purpose::Initialize, fault) => state.failure = Some(fault),
        }
        state.pass_on(JsonRpcMessage::error(error, Some(RequestId::Number(id))));
    }

    /// Fails the request, or all of them if it is not known which.
    pub fn fail_any(&self, id: Option<i64>, fault: Fault) {
        let ids = id.map_or_else(|| lock(&self.state).pending.keys().copied().collect(), |id| vec![id]);
        ids.into_iter().for_each(|id| self.fail(id, fault.clone()));
    }

    /// Ends the connection, and fails what is in flight.
    pub fn close(&self, fault: Fault) {
        let mut state = lock(&self.state);
        state.tickets().for_each(|(_, ticket)| drop(ticket.fault.set(fault.clone())));
        state.pending.clear();
        state.ready = None;
        state.failure.get_or_insert(fault);
        drop(state);
        self.is_closed.send_replace(true);
    }

    pub fn is_closed(&self) -> bool {
        *self.is_closed.borrow()
    }

    pub async fn closed(&self) {
        drop(self.is_closed.subscribe().wait_for(|is_closed| *is_closed).await);
    }

    pub fn failure(&self) -> Option<Fault> {
        lock(&self.state).failure.clone()
    }

    pub fn greeting<T>(&self, read: impl FnOnce(&Value) -> T) -> T {
        read(&lock(&self.state).greeting)
    }

    fn answer(&self, id: i64, result: Value) {
        let mut state = lock(&self.state);
        let decoded = match state.pending.get(&id).map(|pending| &pending.purpose) {
            None => return,
            Some(_) if !result.is_object() => Err("its answer is not an object".to_owned()),
            // Left as it is, so that one unknown content block or bad tool does not fail the whole result.
            Some(Purpose::Request { .. }) => {
                let pending = state.pending.remove(&id);
                drop(state);
                if let Some(Pending { purpose: Purpose::Request { answer, .. }, .. }) = pending {
                    drop(answer.send(result));
                }
                return;
            }
            Some(handshake) => {
                let decoded = handshake_result(handshake, &result);
                state.greeting = result;
                decoded.map_err(|_| "its handshake names no version of the protocol".to_owned())
            }
        };
        match decoded {
            Ok(result) => {
                state.pending.remove(&id);
                state.pass_on(JsonRpcMessage::response(result, RequestId::Number(id)));
            }
            Err(cause) => {
                drop(state);
                self.fail(id, Fault::Unanswered(cause));
            }
        }
    }

    fn serve(&self, mut message: Value, stream: Option<i64>) {
        let Ok(id) = serde_json::from_value(message["id"].take()) else { return };
        let Ok(place) = self.open_requests.clone().try_acquire_owned() else {
            let cause = format!("it has more than {} requests open", limits::OPEN_SERVER_REQUESTS);
            return self.close(Fault::Broken(cause));
        };
        let mut request = CustomRequest::new(wire::spell(&message["method"]), Some(message["params"].take()));
        let state = lock(&self.state);
        state.addressee(stream).map(|ticket| request.extensions.insert(ticket));
        let mut request = match &*request.method {
            "ping" => ServerRequest::PingRequest(Default::default()),
            _ => ServerRequest::CustomRequest(request),
        };
        // `rmcp` drops it when the request has been handled.
        request.extensions_mut().insert(Arc::new(place));
        state.pass_on(JsonRpcMessage::request(request, id));
    }

    /// Acted on here, and so before any answer that follows it.
    fn notice(&self, mut message: Value) {
        match message["method"].as_str().and_then(|method| method.strip_prefix("notifications/")) {
            Some("progress") => {
                let (state, report) = (lock(&self.state), message["params"].take());
                let pending = decode::id_of(&report["progressToken"]).and_then(|id| state.pending.get(&id));
                if let Some(Pending { purpose: Purpose::Request { ticket, .. }, .. }) = pending {
                    drop(ticket.events.try_send(Event::Progress(report)));
                }
            }
            Some("tools/list_changed" | "prompts/list_changed") => self.changes.send_modify(|count| *count += 1),
            Some("resources/list_changed") => self.setup.announce("resources changed".into()),
            Some("elicitation/complete") => {
                let id = wire::spell(&message["params"]["elicitationId"]);
                self.setup.announce(format!("elicitation complete: {id:.200}"));
            }
            Some("cancelled") => {
                serde_json::from_value(message).into_iter().for_each(|notice| lock(&self.state).pass_on(notice));
            }
            _ => {}
        }
    }
}
