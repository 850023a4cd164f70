//! What goes on between calls: following list changes, and winning back a connection that was dropped.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::api::ServerState;
use super::caller::Nobody;
use super::connection::Connection;
use super::dial::Live;
use super::fault::Fault;
use super::limits::milliseconds;
use super::setup::Timers;
use super::{Server, limits};

const PAUSE: Duration = Duration::from_secs(1);
const SHORT_SUBSCRIPTION: Duration = Duration::from_secs(10);

/// The newer protocol announces changes only on a stream that the client keeps open.
async fn subscribe(connection: &Connection) {
    let wanted: Value = connection.inbox.greeting(|greeting| {
        let lists = ["tools", "prompts", "resources"].into_iter();
        let changing = lists.filter(|list| greeting["capabilities"][list]["listChanged"] == true);
        changing.map(|list| (format!("{list}ListChanged"), true)).collect()
    });
    let mut short_lived = 0;
    while connection.is_modern && wanted != json!({}) && short_lived < limits::SHORT_SUBSCRIPTIONS {
        let (start, params, endless) =
            (Instant::now(), json!({"notifications": wanted}), Timers::within(milliseconds(u64::MAX)));
        drop(connection.request(&Nobody, "subscriptions/listen", &params, HeaderMap::new(), endless).await);
        short_lived = if start.elapsed() < SHORT_SUBSCRIPTION { short_lived + 1 } else { 0 };
        sleep(PAUSE).await;
        // Something may have changed while nobody listened.
        connection.inbox.changes.send_modify(|count| *count += u64::from(short_lived == 0));
    }
}

async fn follow_changes(server: &Weak<Server>, live: &Weak<Live>, connection: &Connection) -> Option<()> {
    let mut changes = connection.inbox.changes.subscribe();
    loop {
        let seen = live.upgrade()?.seen_changes.load(Ordering::Relaxed);
        changes.wait_for(|count| *count > seen).await.ok()?;
        server.upgrade()?.refresh(&*live.upgrade()?).await;
        // A server may announce a change each time that it is asked.
        sleep(PAUSE).await;
    }
}

async fn reconnect(server: &Weak<Server>) -> Option<()> {
    for retry in 0..limits::RECONNECTS {
        sleep(PAUSE * (1 << retry)).await;
        let server = server.upgrade().filter(|server| !*server.dialer.setup.is_closed.borrow())?;
        if matches!(server.live().await, Ok(_) | Err(Fault::Unauthorized(_))) {
            break;
        }
    }
    None
}

/// Runs for as long as the connection does, without keeping it or its server alive.
pub(super) async fn attend(server: Weak<Server>, live: Weak<Live>, connection: Connection) {
    let (inbox, setup) = (&connection.inbox, &connection.inbox.setup);
    let work = async {
        tokio::join!(subscribe(&connection), follow_changes(&server, &live, &connection));
        inbox.closed().await;
    };
    tokio::select! {
        () = work => {}
        () = inbox.closed() => {}
        () = inbox.deafened.notified() => {}
    }
    // A process is started again only when it is needed. So is a lost stream, whose token only a caller can renew.
    let reconnects = setup.config.is_remote() && inbox.is_closed();
    let Some(held) = server.upgrade().filter(|_| !*setup.is_closed.borrow()) else { return };
    if !held.discard(|current| Arc::as_ptr(current) == live.as_ptr()) {
        return;
    }
    let state = if reconnects { ServerState::Connecting } else { ServerState::Idle };
    held.set_state(state, inbox.failure().as_ref().map(|fault| fault as _));
    drop(held);
    if reconnects {
        reconnect(&server).await;
    }
}
