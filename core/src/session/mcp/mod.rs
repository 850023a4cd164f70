//! What a session does with MCP servers.

mod skills;

pub(super) use skills::RemoteSkill;

use super::Context;
use crate::wire::Object;

impl Context {
    /// For an `mcp_tool` hook: the text of a tool's result. It passes no gate and fires no hook. Unless it `waits`, the
    /// server must be connected already.
    pub(super) async fn call_for_hook(
        &self,
        server: &str,
        tool: &str,
        input: Object,
        waits: bool,
    ) -> Result<String, String> {
        let config = self.view.servers().into_iter().find(|config| config.name == server);
        let running = self.server(config.ok_or_else(|| format!("there is no MCP server {server:?} that may start"))?);
        if !waits && running.known_tools().is_none() {
            return Err(format!("the MCP server {server:?} is not connected"));
        }
        let (content, is_error) = running.call(tool, input).await?;
        let text = content.iter().filter_map(|block| block.get("text")?.as_str()).collect::<Vec<_>>().join("\n");
        if is_error { Err(format!("its tool failed: {text}")) } else { Ok(text) }
    }
}
