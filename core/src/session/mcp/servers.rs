//! The servers as a host manages them: their states, connecting ahead of need, signing in and out.

use std::sync::Arc;

use futures::StreamExt;

use crate::mcp::{Server, ServerConfig, limits};
use crate::session::view::View;
use crate::session::{Context, Operation, Session};
use crate::source::Standing;
use crate::{Error, Result, ServerState, ServerStatus};

impl View {
    fn status(&self, config: &ServerConfig) -> Option<ServerStatus> {
        let state = match (&config.standing, self.workspace.pool.started(config)) {
            (Standing::Shadowed(_), _) => return None,
            (Standing::Active, Some(server)) => return Some(server.status()),
            (Standing::Active, None) => ServerState::Idle,
            (Standing::Held(_), _) => ServerState::PendingApproval,
            _ if config.is_blocked => ServerState::Blocked,
            _ => ServerState::Disabled,
        };
        let reason = config.standing.reason().map(str::to_owned);
        Some(ServerStatus { name: config.name.clone(), state, reason, ..ServerStatus::default() })
    }

    fn statuses(&self) -> Vec<ServerStatus> {
        self.known_servers().filter_map(|config| self.status(config)).collect()
    }
}

impl Context {
    async fn connect(&self, servers: Vec<Arc<Server>>, at_a_time: usize) {
        let connect = async |server: Arc<Server>| drop(server.catalog(&self.caller_of(&server)).await);
        futures::stream::iter(servers).for_each_concurrent(at_a_time, connect).await;
    }

    fn server_to_sign_in_to(&self, name: &str) -> Result<Arc<Server>> {
        self.view.server_named(name).map_err(Error::invalid_input)
    }
}

impl Session {
    /// How each MCP server stands. It starts none.
    pub fn servers(&self) -> Result<Vec<ServerStatus>> {
        Ok(self.view()?.statuses())
    }

    /// Connects every server that may start, also one that has just failed, and gives how they stand.
    pub fn connect_all(&self) -> Operation<Vec<ServerStatus>> {
        self.operate(|context| async move {
            let (remote, local) = context.view.startable().into_iter().partition(|server| server.config().is_remote());
            futures::join!(
                context.connect(remote, limits::REMOTE_STARTS),
                context.connect(local, limits::LOCAL_STARTS)
            );
            Ok(context.view.statuses())
        })
    }

    /// Signs in to a server with OAuth, and connects. [`Service::OpenUrl`](crate::Service::OpenUrl) gets the page to
    /// open. The tokens serve every session of the workspace.
    pub fn login(&self, server: &str) -> Operation<ServerStatus> {
        let name = server.to_owned();
        self.operate(|context| async move {
            let server = context.server_to_sign_in_to(&name)?;
            server.login(&context.caller_of(&server)).await.map_err(Error::refused)?;
            Ok(server.status())
        })
    }

    /// Forgets a server's tokens, and asks their issuer to revoke them.
    pub fn logout(&self, server: &str) -> Operation<ServerStatus> {
        let name = server.to_owned();
        self.operate(|context| async move {
            let server = context.server_to_sign_in_to(&name)?;
            server.logout(&context.caller_of(&server)).await.map_err(Error::refused)?;
            Ok(server.status())
        })
    }
}
