//! All that is fixed about one server: its entry, its surroundings, and the timers that follow from them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

use super::config::Endpoint;
use super::limits::milliseconds;
use super::options::McpOptions;
use super::transport::hosted::Offers;
use super::{ServerConfig, limits};
use crate::runtime::{Board, Lingering, Network};
use crate::settings::Environment;
use crate::wire::{Notice, NoticeKind};

const CONNECT_MS: u64 = 30_000;
const CALL_MS: u64 = 100_000_000;
const LOCAL_IDLE_MS: u64 = 30 * 60 * 1000;
const REMOTE_IDLE_MS: u64 = 5 * 60 * 1000;
const FIRST_BYTE: Duration = Duration::from_secs(60);
const CHARS_PER_TOKEN: usize = 4;

/// What a workspace tells each of its servers.
pub(crate) struct Surroundings {
    pub environment: Arc<Environment>,
    pub options: McpOptions,
    pub network: Option<Arc<dyn Network>>,
    /// The start directory, then the additional ones.
    pub roots: Vec<PathBuf>,
    /// `~/.claude`.
    pub config_dir: PathBuf,
}

pub(super) struct Setup {
    pub config: Arc<ServerConfig>,
    pub surroundings: Surroundings,
    pub board: Board,
    pub offers: Offers,
    /// Set when the workspace closes, which waits until every connection has let go of its receiver.
    pub is_closed: watch::Sender<bool>,
    pub helpers: Lingering,
}

#[derive(Clone, Copy)]
pub(super) struct Timers {
    pub total: Duration,
    pub idle: Option<Duration>,
    pub first_byte: Duration,
}

impl Timers {
    pub fn within(total: Duration) -> Self {
        Self { total, idle: None, first_byte: total }
    }
}

impl Setup {
    pub fn project(&self) -> &PathBuf {
        &self.surroundings.roots[0]
    }

    pub fn options(&self) -> &McpOptions {
        &self.surroundings.options
    }

    pub fn environment(&self) -> &Environment {
        &self.surroundings.environment
    }

    pub fn announce(&self, message: String) {
        let notice = Notice::new(NoticeKind::Server, &self.config.name);
        self.board.post(Notice { messages: vec![message], ..notice });
    }

    fn number(&self, option: Option<u64>, variable: &str) -> Option<u64> {
        option.or_else(|| self.environment().number(variable))
    }

    pub fn connect_timeout(&self) -> Duration {
        let set = self.number(self.options().connect_timeout_ms, "MCP_TIMEOUT");
        milliseconds(set.filter(|&count| count > 0).unwrap_or(CONNECT_MS))
    }

    pub fn call_timers(&self) -> Timers {
        let general = self.number(self.options().call_timeout_ms, "MCP_TOOL_TIMEOUT").filter(|&count| count > 0);
        let set = self.config.timeout.or(general.map(milliseconds));
        let idle = self.number(self.options().idle_timeout_ms, "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT");
        let idle = match self.config.endpoint {
            Endpoint::Stdio { .. } => idle.unwrap_or(LOCAL_IDLE_MS),
            Endpoint::Remote(_) => idle.unwrap_or(REMOTE_IDLE_MS),
            Endpoint::Hosted | Endpoint::Unusable => 0,
        };
        Timers {
            total: set.unwrap_or(milliseconds(CALL_MS)),
            idle: (idle > 0).then(|| milliseconds(idle).max(self.config.timeout.unwrap_or_default())),
            first_byte: set.unwrap_or_default().max(FIRST_BYTE),
        }
    }

    pub fn has_minimal_env(&self) -> bool {
        let is_on = self.environment().is_on("CLAUDE_CODE_MCP_ALLOWLIST_ENV", self.config.origin.owner);
        self.options().minimal_env.unwrap_or(is_on)
    }

    pub fn is_legacy_only(&self) -> bool {
        let variable = self.environment().get("MCP_PROTOCOL_NEGOTIATION", self.config.origin.owner);
        self.options().legacy_only.unwrap_or(variable == Some("legacy"))
    }
}

impl McpOptions {
    pub(crate) fn output_chars(&self, environment: &Environment) -> usize {
        let tokens = || environment.number("MAX_MCP_OUTPUT_TOKENS").filter(|&count| count > 0);
        let from_tokens = || tokens().map(|count| (count as usize).saturating_mul(CHARS_PER_TOKEN));
        self.max_output_chars.or_else(from_tokens).unwrap_or(limits::OUTPUT_CHARS)
    }

    pub(crate) fn tool_name_chars(&self) -> Option<usize> {
        self.max_tool_name_chars.map(|count| count.max(limits::SHORTEST_TOOL_NAME_CHARS))
    }
}
