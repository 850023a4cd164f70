//! Every cap on size, depth and count. `docs/limits.md` states them for users.

const MIB: usize = 1 << 20;

/// A settings, manifest or MCP file. `~/.claude.json` grows to many megabytes in real homes.
pub const JSON_FILE_BYTES: usize = 64 * MIB;
pub const SKILL_FILE_BYTES: usize = 4 * MIB;
/// Nesting of JSON from files, hooks, servers and the host.
pub const JSON_DEPTH: usize = 128;
pub const YAML_DEPTH: usize = 32;
pub const YAML_NODES: usize = 20_000;
/// Folders below `commands/`.
pub const COMMAND_DEPTH: usize = 6;
pub const COMMAND_FOLDERS: usize = 2000;

pub const SHELL_BYTES: usize = MIB;
/// Brackets and operators of a command, outside heredoc bodies.
pub const SHELL_MARKS: usize = 8192;
pub const SHELL_SUBSTITUTIONS: usize = 64;
/// `sh -c` within `sh -c`, and wrappers within wrappers.
pub const SHELL_NESTING: usize = 16;
pub const PATH_BYTES: usize = 4096;
/// Entries looked at for one call, to expand globs and to search folders for a denied file.
pub const SCANNED_FILES: usize = 50_000;
pub const SYMLINK_HOPS: usize = 40;
pub const REGEX_BACKTRACKS: usize = 100_000;

/// Each output stream of a hook or inline command, and each MCP message.
pub const OUTPUT_BYTES: usize = 16 * MIB;
pub const SERVER_STDERR_BYTES: usize = 64 << 10;
pub const TOOL_LIST_PAGES: usize = 64;
/// Notices that the host has not taken, of a session and of a workspace.
pub const NOTICES: usize = 1024;
