//! Streamable HTTP: a POST for each message, answered with JSON or with a stream of events.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures::StreamExt;
use futures::future::BoxFuture;
use reqwest::header::{ACCEPT, HeaderMap, HeaderValue};
use reqwest::{Method, Response, StatusCode};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::remote::{self, Client, EVENT_STREAM, Events};
use super::{Opened, Outgoing, Outlet, Request};
use crate::mcp::fault::Fault;
use crate::mcp::inbox::Inbox;
use crate::mcp::limits;

const SESSION: &str = "mcp-session-id";
const VERSION: &str = "mcp-protocol-version";
const DEFAULT_RETRY: Duration = Duration::from_secs(1);
/// The bounds of the delay that a server may ask for.
const RETRY_MS: (u64, u64) = (50, 30_000);
/// For ending the session, and for the rest of a stream that has given its answer.
const FAREWELL: Duration = Duration::from_secs(2);
/// A question that is put before its stream is open is lost, but some servers send no headers until they have an event.
const LISTENING: Duration = Duration::from_millis(500);
/// A stream that stayed open this long has not failed, even if it brought no event.
const LASTING: Duration = Duration::from_secs(1);

struct Http {
    client: Client,
    inbox: Arc<Inbox>,
    session: OnceLock<HeaderValue>,
    is_modern: AtomicBool,
    initialized: Notify,
    listening: Notify,
}

/// Where a stream stands, to take it up again.
#[derive(Default)]
struct Bookmark {
    last_event: Option<HeaderValue>,
    retry: Option<Duration>,
    /// Tries since the stream last worked.
    failures: u32,
}

impl Http {
    fn headers(&self, accept: &'static str) -> HeaderMap {
        let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(accept))]);
        let agreed = self.inbox.greeting(|greeting| HeaderValue::try_from(greeting["protocolVersion"].as_str()?).ok());
        agreed.map(|version| headers.insert(VERSION, version));
        self.session.get().map(|session| headers.insert(SESSION, session.clone()));
        headers
    }

    async fn post(&self, body: Vec<u8>, extra: HeaderMap, first_byte: Duration) -> Result<Response, Fault> {
        let mut headers = self.headers("application/json, text/event-stream");
        let has_session = headers.contains_key(SESSION);
        headers.extend(extra);
        let response = self.client.send(Method::POST, self.client.url(), headers, Some(body), first_byte).await?;
        match response.status() {
            StatusCode::NOT_FOUND if has_session => Err(Fault::Expired),
            status if status.is_success() => Ok(response),
            _ => Err(remote::refusal(response).await),
        }
    }

    /// `Ok(None)` if the server offers no such stream.
    async fn get(&self, bookmark: &Bookmark) -> Result<Option<Events>, Fault> {
        let mut headers = self.headers(EVENT_STREAM);
        bookmark.last_event.clone().map(|id| headers.insert("last-event-id", id));
        let patience = self.inbox.setup.call_timers().total;
        let response = self.client.send(Method::GET, self.client.url(), headers, None, patience).await?;
        match response.status() {
            status if status.is_server_error() || status == StatusCode::CONFLICT => {
                Err(Fault::Unavailable(status.as_u16()))
            }
            status => Ok((status.is_success() && remote::is_event_stream(&response)).then(|| remote::events(response))),
        }
    }

    /// Delivers events until the stream ends, or `request` has its answer.
    async fn relay(&self, mut events: Events, request: Option<i64>, bookmark: &mut Bookmark) -> Result<(), Fault> {
        while let Some(event) = events.next().await.transpose()? {
            bookmark.failures = 0;
            bookmark.last_event = event.id.as_deref().and_then(|id| id.try_into().ok()).or(bookmark.last_event.take());
            let retry = event.retry.map(|count| Duration::from_millis(count.clamp(RETRY_MS.0, RETRY_MS.1)));
            bookmark.retry = retry.or(bookmark.retry);
            remote::message(&event).inspect(|message| self.inbox.deliver(message, request));
            if request.is_some_and(|id| !self.inbox.is_pending(id)) {
                // Only a connection that was read to the end can be used again.
                tokio::spawn(timeout(FAREWELL, events.any(|event| std::future::ready(event.is_err()))));
                return Ok(());
            }
        }
        Err(Fault::Broken("its stream ended before the answer".into()))
    }

    /// Opens a stream again where it broke off, which sends no request a second time.
    async fn resume(&self, bookmark: &mut Bookmark) -> Option<Events> {
        while bookmark.failures < limits::RECONNECTS {
            sleep(bookmark.retry.unwrap_or(DEFAULT_RETRY) * (1 << bookmark.failures)).await;
            bookmark.failures += 1;
            if let Ok(events) = self.get(bookmark).await {
                return events;
            }
        }
        None
    }

    async fn exchange(&self, id: i64, response: Response) -> Result<(), Fault> {
        if !remote::is_event_stream(&response) {
            self.inbox.deliver(&remote::body(response).await?, Some(id));
            return Err(Fault::Unanswered("its response holds no answer".into()));
        }
        let (mut events, mut bookmark) = (remote::events(response), Bookmark::default());
        loop {
            match self.relay(events, Some(id), &mut bookmark).await {
                Err(fault @ Fault::Broken(_))
                    if bookmark.last_event.is_some() && !self.is_modern.load(Ordering::Relaxed) =>
                {
                    events = self.resume(&mut bookmark).await.ok_or(fault)?;
                }
                ended => return ended,
            }
        }
    }

    async fn request(&self, request: Request, body: Vec<u8>) {
        let Request { id, method, modern_version, ticket, settled } = request;
        let mut headers = ticket.as_ref().map(|ticket| ticket.headers.clone()).unwrap_or_default();
        if let Some(version) = &modern_version {
            for (name, value) in [(VERSION, version.as_str()), ("mcp-method", &method)] {
                HeaderValue::try_from(value).ok().map(|value| headers.insert(name, value));
            }
        }
        self.is_modern.store(modern_version.is_some(), Ordering::Relaxed);
        let first_byte = ticket.map_or_else(|| self.inbox.setup.connect_timeout(), |ticket| ticket.first_byte);
        let exchange = async {
            let response = self.post(body, headers, first_byte).await?;
            if let Some(session) = response.headers().get(SESSION).filter(|_| method == "initialize") {
                self.session.get_or_init(|| session.clone());
            }
            self.exchange(id, response).await
        };
        tokio::select! {
            biased;
            _ = settled => {}
            // This does nothing to a request that has had its answer.
            ended = exchange => ended.unwrap_or_else(|fault| self.inbox.fail(id, fault)),
        }
    }

    /// The stream on which an older server speaks unasked.
    async fn listen(&self) -> Option<()> {
        self.initialized.notified().await;
        let mut bookmark = Bookmark::default();
        let opened = self.get(&bookmark).await;
        self.listening.notify_one();
        let mut events = match opened {
            Ok(events) => events?,
            Err(_) => self.resume(&mut bookmark).await?,
        };
        loop {
            let start = Instant::now();
            drop(self.relay(events, None, &mut bookmark).await);
            if start.elapsed() >= LASTING {
                bookmark.failures = 0;
            }
            let Some(resumed) = self.resume(&mut bookmark).await else { break };
            events = resumed;
        }
        self.inbox.deafened.notify_one();
        None
    }
}

impl Outlet for Http {
    fn send(
        self: Arc<Self>,
        Outgoing { body, request, ends_handshake, .. }: Outgoing,
    ) -> Option<BoxFuture<'static, ()>> {
        match request {
            Some(request) => Some(Box::pin(async move { self.request(request, body).await })),
            // Its only other message would cancel a request, which closing that stream has done.
            None if self.is_modern.load(Ordering::Relaxed) => None,
            None => Some(Box::pin(async move {
                match self.post(body, HeaderMap::new(), self.inbox.setup.connect_timeout()).await {
                    Err(fault @ Fault::Unauthorized(_)) if ends_handshake => self.inbox.close(fault),
                    _ if ends_handshake => {
                        self.initialized.notify_one();
                        drop(timeout(LISTENING, self.listening.notified()).await);
                    }
                    _ => {}
                }
            })),
        }
    }
}

pub(super) fn open(inbox: &Arc<Inbox>, client: Client) -> Opened {
    let (session, is_modern, initialized, listening) = Default::default();
    let http = Arc::new(Http { client, inbox: inbox.clone(), session, is_modern, initialized, listening });
    let outlet = http.clone();
    let life = async move {
        tokio::select! {
            Some(()) = http.listen() => {}
            () = http.inbox.closed() => {}
        }
        if http.session.get().is_some() {
            drop(http.client.send(Method::DELETE, http.client.url(), http.headers("*/*"), None, FAREWELL).await);
        }
    };
    (outlet, Box::pin(life))
}
