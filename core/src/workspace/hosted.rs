//! Servers that the host supplies itself. Each is declared in `mcp_servers` with the type `sdk`, and so passes the gates.

use std::sync::Arc;

use super::{Workspace, closed};
use crate::mcp::ServerConfig;
use crate::{Error, HostFunction, Result, ServedTool, Transport};

impl Workspace {
    fn hosted(&self, server: &str) -> Result<Arc<ServerConfig>> {
        let current = self.0.current();
        if current.is_closed {
            return Err(closed("workspace"));
        }
        let declared =
            current.snapshot.servers.iter().find(|config| config.name == server && config.transport == "sdk");
        let missing = || Error::invalid_input(format!(r#"declare {server:?} in mcp_servers, as {{"type": "sdk"}}"#));
        declared.cloned().ok_or_else(missing)
    }

    /// Serves functions as the tools of `server`, in place of what it had. Each takes its input, and gives text, JSON
    /// or MCP content. It runs on the thread that drives the call.
    pub fn serve_tools(&self, server: &str, tools: Vec<(ServedTool, HostFunction)>) -> Result<()> {
        self.0.pool.serve(&*self.hosted(server)?, tools).map_err(Error::invalid_input)
    }

    /// Has the host carry the messages of `server`, in place of what it had. It is good for one connection.
    pub fn attach(&self, server: &str) -> Result<Transport> {
        Ok(self.0.pool.attach(&*self.hosted(server)?))
    }
}
