//! The MCP client: what lies around `rmcp`, from the configuration files to a tool's result.
//!
//! ```text
//! Pool ─▶ Server (state, recovery) ─▶ Connection (timers) ─▶ rmcp ─▶ Link ─▶ transport ─▶ Inbox ─▶ rmcp
//! ```

pub(crate) mod api;
mod auth;
mod caller;
mod catalog;
mod config;
mod connection;
mod dial;
mod fault;
mod inbox;
pub(crate) mod limits;
mod link;
mod options;
mod pool;
mod request;
mod routing_headers;
mod secrets;
mod server;
mod setup;
mod transport;
mod upkeep;

pub(crate) use caller::Caller;
pub(crate) use catalog::{Catalog, Prompt, ServerSkill, ServerTool};
pub(crate) use config::{ServerConfig, Sources, lint, load};
pub(crate) use pool::Pool;
pub(crate) use server::Server;
pub(crate) use setup::Surroundings;
