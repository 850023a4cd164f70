//! Joins `rmcp` to a transport for the handshake, and answers what a server asks of its client.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, OptionFuture};
use rmcp::model::{
    ClientConfig, ClientJsonRpcMessage, ClientNotification, ClientRequest, CustomRequest, CustomResult, ErrorCode,
    ErrorData, GetMeta, Implementation, JsonRpcMessage, ProtocolVersion, RequestId, ServerJsonRpcMessage,
};
use rmcp::service::RequestContext;
use rmcp::{ClientHandler, RoleClient};
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use url::Url;

use super::caller::declined;
use super::fault::Fault;
use super::inbox::{Event, Inbox, Purpose, Ticket};
use super::limits;
use super::setup::Setup;
use super::transport::{Outgoing, Outlet, Request};

/// Silence for this long, or for a third of the time to connect, means that the server knows no probe.
const PROBE: Duration = Duration::from_secs(10);
/// Even a short answer may take a connection of its own, so their number is capped too.
const LEAST_ANSWER_BYTES: usize = limits::UNREAD_ANSWER_BYTES / limits::OPEN_SERVER_REQUESTS;

pub(super) struct Link {
    inbox: Arc<Inbox>,
    outlet: Arc<dyn Outlet>,
    messages: mpsc::UnboundedReceiver<ServerJsonRpcMessage>,
    room_for_answers: Arc<Semaphore>,
}

impl Link {
    pub fn new(
        inbox: Arc<Inbox>,
        outlet: Arc<dyn Outlet>,
        messages: mpsc::UnboundedReceiver<ServerJsonRpcMessage>,
    ) -> Self {
        Self { inbox, outlet, messages, room_for_answers: Arc::new(Semaphore::new(limits::UNREAD_ANSWER_BYTES)) }
    }

    /// Ends the connection if there is none.
    fn room_for(&self, answer: &[u8]) -> Option<Arc<OwnedSemaphorePermit>> {
        let bytes = answer.len().max(LEAST_ANSWER_BYTES).try_into().unwrap_or(u32::MAX);
        let room = self.room_for_answers.clone().try_acquire_many_owned(bytes);
        room.map_err(|_| self.inbox.close(Fault::Broken("it does not read the answers to its requests".into())))
            .ok()
            .map(Arc::new)
    }

    fn register(&self, id: i64, request: &ClientRequest) -> Option<Request> {
        let purpose = if let ClientRequest::DiscoverRequest(_) = request {
            let (inbox, patience) = (self.inbox.clone(), PROBE.min(self.inbox.setup.connect_timeout() / 3));
            tokio::spawn(async move {
                drop(tokio::time::timeout(patience, inbox.closed()).await);
                inbox.fail(id, Fault::Unanswered("it ignored the probe".into()));
            });
            Purpose::Probe
        } else {
            Purpose::Initialize
        };
        let settled = self.inbox.expect(id, purpose)?;
        let (method, modern_version) = (request.method().to_owned(), request.get_meta().protocol_version());
        Some(Request { id, method, modern_version, ticket: None, settled })
    }

    fn dispatch(&self, message: &ClientJsonRpcMessage) -> Option<BoxFuture<'static, ()>> {
        let mut outgoing =
            Outgoing { body: serde_json::to_vec(message).ok()?, request: None, ends_handshake: false, room: None };
        match message {
            JsonRpcMessage::Request(request) => {
                let RequestId::Number(id) = request.id else { return None };
                outgoing.request = Some(self.register(id, &request.request)?);
            }
            JsonRpcMessage::Notification(notice) => {
                outgoing.ends_handshake = matches!(notice.notification, ClientNotification::InitializedNotification(_));
            }
            _ => outgoing.room = Some(self.room_for(&outgoing.body)?),
        }
        let room = outgoing.room.clone();
        let work = self.outlet.clone().send(outgoing)?;
        Some(if room.is_some() { work.map(|()| drop(room)).boxed() } else { work })
    }
}

impl rmcp::transport::Transport<RoleClient> for Link {
    /// A failure goes to the inbox, which knows whose it is.
    type Error = Infallible;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), Infallible>> + Send + 'static {
        OptionFuture::from(self.dispatch(&message)).map(|_| Ok(()))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.messages.recv().await
    }

    async fn close(&mut self) -> Result<(), Infallible> {
        self.inbox.close(Fault::Broken("the connection was closed".into()));
        Ok(())
    }
}

pub(super) fn roots(setup: &Setup) -> Value {
    let uris = setup.surroundings.roots.iter().filter_map(|folder| Url::from_file_path(folder).ok());
    json!({"roots": uris.map(|uri| json!({"uri": uri.as_str()})).collect::<Value>()})
}

pub(super) struct Handler(pub Arc<Setup>);

/// Who we are, and what we can do.
pub(super) fn introduction() -> ClientConfig {
    let capabilities = serde_json::from_value(json!({"elicitation": {"form": {}, "url": {}}, "roots": {}}));
    let mut config =
        ClientConfig::new(capabilities.unwrap_or_default(), Implementation::new("agentcore", crate::VERSION));
    config.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
    config
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        introduction()
    }

    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<CustomResult, ErrorData> {
        match (&*request.method, context.extensions.get::<Arc<Ticket>>()) {
            ("roots/list", _) => Ok(roots(&self.0)),
            ("elicitation/create", None) => Ok(declined()),
            ("elicitation/create", Some(ticket)) => {
                let (reply, answer) = oneshot::channel();
                drop(ticket.events.try_send(Event::Question(request.params.unwrap_or_default(), reply)));
                let answer = context.ct.run_until_cancelled(answer).await.and_then(Result::ok);
                Ok(answer.unwrap_or_else(|| json!({"action": "cancel"})))
            }
            _ => Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "the client has no such method", None)),
        }
        .map(CustomResult)
    }
}
