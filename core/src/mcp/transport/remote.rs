//! What the three remote transports share: sending with credentials, and reading statuses, bodies and events.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use reqwest::header::{CONTENT_TYPE, HeaderMap, WWW_AUTHENTICATE};
use reqwest::{Method, Response, StatusCode};
use serde_json::Value;
use sse_stream::{Sse, SseStream};
use url::Url;

use crate::mcp::auth::Credentials;
use crate::mcp::fault::{Challenge, Fault};
use crate::mcp::limits;
use crate::runtime::http::{self, BodyError};
pub(super) use crate::runtime::http::{EVENT_STREAM, is_event_stream};

pub(super) type Events = BoxStream<'static, Result<Sse, Fault>>;

pub(super) struct Client {
    http: reqwest::Client,
    credentials: Arc<Credentials>,
}

fn broken(error: reqwest::Error) -> Fault {
    Fault::Broken(format!("the connection broke: {}", http::cause(error)))
}

impl Client {
    pub fn new(credentials: &Arc<Credentials>) -> Result<Self, Fault> {
        Ok(Self { http: credentials.client().map_err(Fault::Refused)?, credentials: credentials.clone() })
    }

    pub fn url(&self) -> &Url {
        &self.credentials.remote.url
    }

    /// `own` are the protocol's headers, which no configured one replaces. A 401 or 403 is a fault.
    pub async fn send(
        &self,
        method: Method,
        url: &Url,
        own: HeaderMap,
        body: Option<Vec<u8>>,
        first_byte: Duration,
    ) -> Result<Response, Fault> {
        let (headers, generation) = self.credentials.headers();
        let mut request = self.http.request(method, url.clone()).headers(headers).headers(own);
        if let Some(body) = body {
            request = request.header(CONTENT_TYPE, "application/json").body(body);
        }
        let silent = |_| Fault::Unanswered(format!("it did not begin to answer in {} s", first_byte.as_secs_f64()));
        let response = tokio::time::timeout(first_byte, request.send()).await.map_err(silent)?.map_err(|error| {
            match error.is_connect() {
                true => Fault::Unsent(format!("it cannot be reached: {}", http::cause(error))),
                false => broken(error),
            }
        })?;
        if !matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            return Ok(response);
        }
        let challenges = response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
        let header = Some(challenges.collect::<Vec<_>>().join(", ")).filter(|header| !header.is_empty());
        Err(Fault::Unauthorized(Challenge { status: response.status().as_u16(), header, generation }))
    }
}

pub(super) async fn body(response: Response) -> Result<Vec<u8>, Fault> {
    http::bytes(response, limits::MESSAGE_BYTES).await.map_err(|error| match error {
        BodyError::Broken(error) => broken(error),
        BodyError::LargerThan(_) => Fault::oversized(),
    })
}

/// For a status that is not a success. Of its body only a JSON-RPC error is shown, since a page may echo headers.
pub(super) async fn refusal(response: Response) -> Fault {
    let status = response.status();
    if status.is_server_error() {
        return Fault::Unavailable(status.as_u16());
    }
    if status.is_redirection() {
        let cause = format!("it answered with HTTP {}, a redirect that is not followed", status.as_u16());
        return Fault::Unanswered(cause);
    }
    let message = body(response).await.ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
    match message.as_ref().map(|message| &message["error"]).filter(|error| error["code"].is_i64()) {
        Some(error) => Fault::of_error(error.clone()),
        None => Fault::Refused(format!("it answered with HTTP {}", status.as_u16())),
    }
}

pub(super) fn events(response: Response) -> Events {
    let unfinished = Arc::new(AtomicUsize::new(0));
    let (counted, mut held) = (unfinished.clone(), Vec::new());
    let chunks = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| io::Error::other(http::cause(error)))?;
        let is_within = counted.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len() <= limits::MESSAGE_BYTES;
        if !is_within {
            return Err(io::Error::from(io::ErrorKind::FileTooLarge));
        }
        // The parser gives up at a byte that is not UTF-8. What follows the last ASCII may be half of a character.
        let whole = chunk.iter().rposition(u8::is_ascii).map_or(0, |at| held.len() + at + 1);
        held.extend_from_slice(&chunk);
        let text = String::from_utf8_lossy(&held[..whole]).into_owned();
        held.drain(..whole);
        Ok(io::Cursor::new(text))
    });
    let events = SseStream::from_bytes_stream(chunks).map(move |event| {
        let size = unfinished.swap(0, Ordering::Relaxed);
        event.map_err(|error| match error {
            _ if size > limits::MESSAGE_BYTES => Fault::oversized(),
            sse_stream::Error::Body(cause) => Fault::Broken(format!("the connection broke: {cause}")),
            other => Fault::Unanswered(format!("its events cannot be read: {other}")),
        })
    });
    events.boxed()
}

/// The message in an event, if it holds one.
pub(super) fn message(event: &Sse) -> Option<&[u8]> {
    let is_message = matches!(event.event.as_deref(), None | Some("" | "message"));
    event.data.as_deref().filter(|data| is_message && !data.is_empty()).map(str::as_bytes)
}
