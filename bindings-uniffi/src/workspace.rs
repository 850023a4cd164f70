//! `Workspace`: its life and its callbacks. Its other methods are generated.

use std::sync::{Arc, Once};

use agentcore::CallbackId;

use crate::drive::drive;
use crate::error::Result;
use crate::functions::{HostFunction, Services, function};
use crate::json::to_core;
use crate::session::Session;
use crate::transport::Transport;
use crate::types::{CallbackOptions, EventName, ServedTool, SessionOptions, WorkspaceOptions};

/// A tool of an MCP server in your process. `run` gets the input, and gives the output.
#[derive(uniffi::Record)]
pub struct HostedTool {
    pub tool: ServedTool,
    pub run: Arc<dyn HostFunction>,
}

/// What is on disk, loaded and frozen, and the MCP connections. Any number of sessions and threads can share one.
#[derive(uniffi::Object)]
pub struct Workspace(pub agentcore::Workspace);

#[uniffi::export]
impl Workspace {
    /// Loads every file. It runs nothing and connects to nothing.
    #[uniffi::constructor(default(options))]
    fn new(options: WorkspaceOptions) -> Result<Self> {
        // A panic reaches the host as an exception. The hook is this library's own, not the process's.
        static SILENCED: Once = Once::new();
        SILENCED.call_once(|| std::panic::set_hook(Box::new(|_| {})));
        Ok(Self(agentcore::Workspace::open(to_core("options", options)?)?))
    }

    /// Starts a conversation, or resumes a saved one. It fires no event.
    #[uniffi::method(default(options), default(services))]
    fn session(&self, options: SessionOptions, services: Services) -> Result<Session> {
        let session = self.0.session(to_core("options", options)?)?;
        services.give_to(&session);
        Ok(Session(session))
    }

    /// Registers a callback for all of its sessions, and gives the id to remove it by.
    #[uniffi::method(default(options))]
    fn on(&self, event: EventName, callback: Arc<dyn HostFunction>, options: CallbackOptions) -> Result<u64> {
        Ok(self.0.on(to_core("event", event)?, function(callback), &to_core("options", options)?)?.0)
    }

    fn off(&self, id: u64) {
        self.0.off(CallbackId(id));
    }

    /// Gives a server of the type `sdk` its tools, in place of what it had.
    fn serve_tools(&self, server: String, tools: Vec<HostedTool>) -> Result<()> {
        let served = tools.into_iter().map(|HostedTool { tool, run }| Ok((to_core("tool", tool)?, function(run))));
        Ok(self.0.serve_tools(&server, served.collect::<Result<_>>()?)?)
    }

    /// Has you carry the messages of a server of the type `sdk`, for one connection.
    fn attach(&self, server: String) -> Result<Transport> {
        Ok(Transport(self.0.attach(&server)?))
    }

    /// Ends its sessions, servers and hooks, and waits for them.
    async fn shutdown(&self) -> Result<()> {
        drive(self.0.close()).await
    }
}
