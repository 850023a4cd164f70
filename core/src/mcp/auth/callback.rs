//! The page on this machine that the browser is sent back to.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use futures::StreamExt;
use futures::future::select_all;
use futures::stream::FuturesUnordered;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::timeout;
use url::Url;

const PATIENCE: Duration = Duration::from_secs(5 * 60);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_BYTES: u64 = 64 << 10;
const VISITORS: usize = 32;

pub(super) fn parameter(url: &str, name: &str) -> Option<String> {
    Url::parse(url.trim()).ok()?.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

pub(super) struct Listener {
    /// `localhost` may mean either family.
    sockets: Vec<TcpListener>,
    port: u16,
}

/// Gives the URL if it is the callback of this sign-in. Anything else, which any page can ask for, changes nothing.
async fn greet(mut stream: TcpStream, state: &str) -> Option<String> {
    let mut lines = BufReader::new((&mut stream).take(REQUEST_BYTES)).lines();
    let url = format!("http://localhost{}", lines.next_line().await.ok()??.split(' ').nth(1)?);
    // Closing with headers unread would reset the connection before the page is shown.
    while !lines.next_line().await.ok()??.is_empty() {}
    let is_ours = url.starts_with("http://localhost/callback?") && parameter(&url, "state").as_deref() == Some(state);
    let (status, text) = match is_ours {
        true => ("200 OK", "You can close this page, and go back to your agent."),
        false => ("404 Not Found", "No sign-in waits for this."),
    };
    let head =
        format!("HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {}\r\nConnection: close", text.len());
    drop(stream.write_all(format!("{head}\r\n\r\n{text}").as_bytes()).await);
    is_ours.then_some(url)
}

impl Listener {
    /// On the background thread only, as is `wait`.
    pub async fn bind(port: Option<u16>) -> Result<Self, String> {
        let unusable = |error| format!("the port for its callback cannot be used: {error}");
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0))).await.map_err(unusable)?;
        let port = socket.local_addr().map_err(unusable)?.port();
        let sockets = [socket].into_iter().chain(TcpListener::bind((Ipv6Addr::LOCALHOST, port)).await).collect();
        Ok(Self { sockets, port })
    }

    pub fn url(&self) -> String {
        format!("http://localhost:{}/callback", self.port)
    }

    pub async fn wait(self, state: String, mut is_closed: watch::Receiver<bool>) -> Result<String, String> {
        let mut visitors = FuturesUnordered::new();
        let arrival = async {
            loop {
                tokio::select! {
                    (accepted, ..) = select_all(self.sockets.iter().map(|socket| Box::pin(socket.accept()))), if visitors.len() < VISITORS => {
                        let (stream, _) = accepted.map_err(|error| format!("its callback failed: {error}"))?;
                        visitors.push(timeout(REQUEST_TIMEOUT, greet(stream, &state)));
                    }
                    Some(greeted) = visitors.next() => if let Ok(Some(url)) = greeted {
                        return Ok(url);
                    },
                    _ = is_closed.wait_for(|is_closed| *is_closed) => return Err("the workspace was closed".into()),
                }
            }
        };
        timeout(PATIENCE, arrival)
            .await
            .map_err(|_| format!("nobody signed in within {} minutes", PATIENCE.as_secs() / 60))?
    }
}
