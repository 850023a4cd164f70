//! The MCP client: what lies around `rmcp`, from the configuration files to a tool's result.

pub(crate) mod api;
mod config;
mod connection;
mod options;
mod policy;
mod pool;
mod stdio;

pub(crate) use config::{ServerConfig, Sources, load};
pub(crate) use connection::ServerTool;
pub(crate) use pool::{Pool, Server};
