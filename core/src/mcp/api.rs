//! The public types of the MCP client.

pub use super::options::McpOptions;
