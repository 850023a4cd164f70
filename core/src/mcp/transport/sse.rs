//! The oldest HTTP transport: one stream brings every message, and first names the URL to POST to.

use std::sync::Arc;

use futures::StreamExt;
use futures::future::BoxFuture;
use reqwest::header::{ACCEPT, HeaderMap, HeaderValue};
use reqwest::{Method, StatusCode};
use url::Url;

use super::remote::{self, Client, EVENT_STREAM, Events};
use super::{Opened, Outgoing, Outlet};
use crate::mcp::fault::Fault;
use crate::mcp::inbox::Inbox;

struct Sse {
    client: Client,
    inbox: Arc<Inbox>,
    endpoint: Url,
}

impl Outlet for Sse {
    fn send(self: Arc<Self>, Outgoing { body, request, .. }: Outgoing) -> Option<BoxFuture<'static, ()>> {
        Some(Box::pin(async move {
            let ticket = request.as_ref().and_then(|request| request.ticket.as_ref());
            let first_byte = ticket.map_or_else(|| self.inbox.setup.connect_timeout(), |ticket| ticket.first_byte);
            let fault =
                match self.client.send(Method::POST, &self.endpoint, HeaderMap::new(), Some(body), first_byte).await {
                    Ok(response) if response.status().is_success() => return drop(remote::body(response).await),
                    Ok(response) if response.status() == StatusCode::NOT_FOUND => Fault::Expired,
                    Ok(response) => remote::refusal(response).await,
                    Err(fault) => fault,
                };
            request.inspect(|request| self.inbox.fail(request.id, fault));
        }))
    }
}

async fn endpoint(events: &mut Events, base: &Url) -> Result<Url, Fault> {
    while let Some(event) = events.next().await.transpose()? {
        if event.event.as_deref() == Some("endpoint") {
            // The credentials go with every POST.
            let url = base.join(&event.data.unwrap_or_default()).ok().filter(|url| url.origin() == base.origin());
            return url.ok_or_else(|| Fault::Refused("the endpoint that it names is on another origin".into()));
        }
    }
    Err(Fault::Refused("its stream names no endpoint".into()))
}

async fn read(mut events: Events, inbox: &Inbox) -> Result<(), Fault> {
    while let Some(event) = events.next().await.transpose()? {
        remote::message(&event).inspect(|message| inbox.deliver(message, None));
    }
    Ok(())
}

pub(super) async fn open(inbox: &Arc<Inbox>, client: Client) -> Result<Opened, Fault> {
    let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static(EVENT_STREAM))]);
    let response = client.send(Method::GET, client.url(), headers, None, inbox.setup.connect_timeout()).await?;
    if !response.status().is_success() {
        return Err(remote::refusal(response).await);
    }
    let mut events = remote::events(response);
    let endpoint = endpoint(&mut events, client.url()).await?;
    let (outlet, inbox) = (Sse { client, inbox: inbox.clone(), endpoint }, inbox.clone());
    let life = async move {
        tokio::select! {
            ended = read(events, &inbox) => inbox.close(ended.err().unwrap_or(Fault::Broken("it closed the connection".into()))),
            () = inbox.closed() => {}
        }
    };
    Ok((Arc::new(outlet), Box::pin(life)))
}
