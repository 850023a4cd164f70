//! What a host says about MCP servers, besides which there are.

use schemars::JsonSchema;
use serde::Deserialize;

/// How MCP servers are started, timed and signed in to.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct McpOptions {
    /// Start only the servers of policy and of `mcp_servers`.
    pub strict: bool,
    /// Give stdio servers only `HOME`, `PATH` and the like, besides their own `env`. By default, if
    /// `CLAUDE_CODE_MCP_ALLOWLIST_ENV` is `1`.
    pub minimal_env: Option<bool>,
    /// Do not ask servers whether they speak the newest protocol. By default, if `MCP_PROTOCOL_NEGOTIATION` is `legacy`.
    pub legacy_only: Option<bool>,
    /// By default, `MCP_TIMEOUT` or 30,000.
    pub connect_timeout_ms: Option<u64>,
    /// For a server without a `timeout` of its own. By default, `MCP_TOOL_TIMEOUT` or 100,000,000.
    pub call_timeout_ms: Option<u64>,
    /// How long a call may go without an answer or progress; 0 for no limit. By default,
    /// `CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT`, or 30 minutes over stdio and 5 to a remote server.
    pub idle_timeout_ms: Option<u64>,
    /// Text beyond this goes to a file. By default, four times `MAX_MCP_OUTPUT_TOKENS`, or 100,000.
    pub max_output_chars: Option<usize>,
    /// The longest tool name that the model takes, 24 or more. Longer ones are offered under a short name.
    pub max_tool_name_chars: Option<usize>,
    /// The https URL of the host's own client metadata document, which then serves as its OAuth client id.
    pub client_metadata_url: Option<String>,
    /// Let an authorization server's name resolve to a private address.
    pub allow_private_issuers: bool,
    /// Sign in even if the authorization server does not say that it supports PKCE.
    pub allow_unadvertised_pkce: bool,
    /// Accept a callback without `iss` from a sign-in page that is not on its issuer's origin.
    pub allow_missing_iss: bool,
}
