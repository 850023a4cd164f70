//! A WebSocket, with one message in each frame. The HTTP client opens it, so proxies and TLS are the same as there.

use std::sync::Arc;
use std::time::Duration;

use futures::{SinkExt, StreamExt};
use reqwest::header::{
    CONNECTION, HeaderValue, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_PROTOCOL, SEC_WEBSOCKET_VERSION,
    UPGRADE,
};
use reqwest::{Method, StatusCode, Upgraded};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};

use super::remote::{self, Client};
use super::{Opened, Queue};
use crate::mcp::fault::Fault;
use crate::mcp::inbox::Inbox;
use crate::mcp::limits;
use crate::runtime::http;

const FAREWELL: Duration = Duration::from_secs(1);

async fn upgrade(client: &Client, patience: Duration) -> Result<Upgraded, Fault> {
    let (mut url, key) = (client.url().clone(), generate_key());
    url.set_scheme(if url.scheme() == "wss" { "https" } else { "http" }).ok();
    let headers = [
        (CONNECTION, "Upgrade"),
        (UPGRADE, "websocket"),
        (SEC_WEBSOCKET_VERSION, "13"),
        (SEC_WEBSOCKET_PROTOCOL, "mcp"),
        (SEC_WEBSOCKET_KEY, &key),
    ];
    let headers = headers.into_iter().filter_map(|(name, value)| Some((name, HeaderValue::try_from(value).ok()?)));
    let response = client.send(Method::GET, &url, headers.collect(), None, patience).await?;
    if response.status() != StatusCode::SWITCHING_PROTOCOLS {
        return Err(remote::refusal(response).await);
    }
    if response.headers().get(SEC_WEBSOCKET_ACCEPT).is_none_or(|proof| *proof != derive_accept_key(key.as_bytes())) {
        return Err(Fault::Refused("it did not accept the WebSocket".into()));
    }
    response.upgrade().await.map_err(|error| Fault::Unsent(http::cause(error)))
}

fn fault(error: Error) -> Fault {
    match error {
        Error::Capacity(_) => Fault::oversized(),
        other => Fault::Broken(format!("the connection broke: {other}")),
    }
}

pub(super) async fn open(inbox: &Arc<Inbox>, client: Client) -> Result<Opened, Fault> {
    let limit = Some(limits::MESSAGE_BYTES);
    let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
    // Answers to pings pile up there if the server does not read.
    let config = config.max_write_buffer_size(2 * limits::MESSAGE_BYTES);
    let socket = upgrade(&client, inbox.setup.connect_timeout()).await?;
    let (mut sink, mut frames) = WebSocketStream::from_raw_socket(socket, Role::Client, Some(config)).await.split();
    let ((outlet, mut queue), inbox) = (Queue::open(inbox), inbox.clone());
    let life = async move {
        let write = async {
            while let Some(message) = queue.recv().await {
                sink.send(Message::Text(message.body.try_into()?)).await?;
            }
            Ok(())
        };
        let read = async {
            // A server need not close the socket after its last frame.
            while let Some(frame) = frames.next().await.transpose()?.filter(|frame| !frame.is_close()) {
                if frame.is_text() || frame.is_binary() {
                    inbox.deliver(&frame.into_data(), None);
                }
            }
            Ok(())
        };
        let ended = tokio::select! {
            ended = write => ended,
            ended = read => ended,
            () = inbox.closed() => Ok(()),
        };
        inbox.close(ended.map_or_else(fault, |()| Fault::Broken("it closed the connection".into())));
        drop(tokio::time::timeout(FAREWELL, sink.close()).await);
    };
    Ok((outlet, Box::pin(life)))
}
