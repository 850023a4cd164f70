//! The caps on what a server may send, and on how often something is tried again.

use std::time::Duration;

pub const MESSAGE_BYTES: usize = crate::limits::OUTPUT_BYTES;
pub const SERVER_STDERR_BYTES: usize = 64 << 10;
pub const LIST_PAGES: usize = 64;
/// A tool's description, and a server's instructions.
pub const DESCRIPTION_BYTES: usize = 2048;
pub const TOOL_NAME_CHARS: usize = 128;
/// The least that a host may shorten tool names to.
pub const SHORTEST_TOOL_NAME_CHARS: usize = 24;
/// Text in one result, beyond which it goes to a file.
pub const OUTPUT_CHARS: usize = 100_000;
/// The most that a tool may raise that to for itself.
pub const DECLARED_OUTPUT_CHARS: usize = 500_000;
pub const PREVIEW_BYTES: usize = 2048;
/// Blocks of one result that are written to files.
pub const BINARY_FILES: usize = 64;
/// Progress reports and questions that one caller has not taken yet.
pub const QUEUED_EVENTS: usize = 1024;
/// Requests of one server that have not been answered yet.
pub const OPEN_SERVER_REQUESTS: usize = 1024;
/// Answers to them that it has not taken yet.
pub const UNREAD_ANSWER_BYTES: usize = 16 << 20;
/// A document or token response of an authorization server, and a record of the token store.
pub const AUTH_BYTES: usize = 1 << 20;

pub const CONNECT_RETRIES: u32 = 3;
/// For a remote connection or stream that was dropped.
pub const RECONNECTS: u32 = 5;
pub const REDIRECTS: usize = 5;
/// Of a list or a read whose stream broke.
pub const REISSUES: u32 = 3;
pub const INPUT_ROUNDS: u32 = 10;
pub const URL_ELICITATIONS: u32 = 3;
pub const STEP_UPS: u32 = 2;
/// Subscriptions in a row that end at once.
pub const SHORT_SUBSCRIPTIONS: u32 = 3;

/// Servers that `connect_all` starts at a time.
pub const LOCAL_STARTS: usize = 3;
pub const REMOTE_STARTS: usize = 20;

/// Timers cannot hold every count.
pub fn milliseconds(count: u64) -> Duration {
    Duration::from_millis(count.min(u32::MAX.into()))
}
