//! The caps on size, depth and count; `mcp/limits.rs` has those on servers. `docs/limits.md` states them for users.

use std::time::Duration;

const MIB: usize = 1 << 20;

/// Timers cannot hold every duration, and a year is as good as for ever.
pub const FOR_EVER: Duration = Duration::from_secs(365 * 86_400);

/// A settings, manifest or MCP file. `~/.claude.json` grows to many megabytes in real homes.
pub const JSON_FILE_BYTES: usize = 64 * MIB;
/// The same if a project supplies it. It is read before anyone has trusted it.
pub const PROJECT_JSON_BYTES: usize = 2 * MIB;
pub const PROJECT_JSON_VALUES: usize = 20_000;
pub const SKILL_FILE_BYTES: usize = 4 * MIB;
/// All the skills, or all the agents, of a project that is not trusted. A small file counts as `LEAST_SKILL_BYTES`.
pub const UNTRUSTED_SKILL_BYTES: usize = 64 * MIB;
pub const LEAST_SKILL_BYTES: usize = 4096;
/// Nesting of JSON from files, hooks, servers and the host.
pub const JSON_DEPTH: usize = 128;
pub const YAML_BYTES: usize = 256 << 10;
pub const YAML_DEPTH: usize = 32;
pub const YAML_NODES: usize = 20_000;
/// How far aliases may blow a header up, so that reading many costs no more than their size.
pub const YAML_NODES_PER_BYTE: usize = 4;
pub const YAML_GROWTH: usize = 64;
pub const SKILL_PATHS: usize = 1000;
pub const SKILL_ARGUMENT_NAMES: usize = 100;
/// The hooks that one file may register, and the bytes of their matchers.
pub const FILE_HOOKS: usize = 1024;
pub const FILE_MATCHER_BYTES: usize = 32 << 10;
/// Folders below `commands/` and `agents/`.
pub const COMMAND_DEPTH: usize = 6;
pub const COMMAND_FOLDERS: usize = 2000;

pub const SYMLINK_HOPS: usize = 40;
pub const REGEX_BACKTRACKS: usize = 100_000;
/// What a matcher compiles to.
pub const REGEX_BYTES: usize = 256 << 10;

/// A workspace's command hooks and inline commands that run at once. Each takes up to four descriptors.
pub const AWAITED_COMMANDS: usize = 128;
pub const BACKGROUND_COMMANDS: usize = 64;
pub const QUEUED_COMMANDS: usize = 1024;

/// Each output stream of a hook or inline command, and each MCP message.
pub const OUTPUT_BYTES: usize = 16 * MIB;
/// Those of a request that come from one source.
pub const HEADERS: usize = 256;
/// Notices that the host has not taken, of a session and of a workspace.
pub const NOTICES: usize = 1024;
/// Each piece of context or message from a hook. More goes to a file.
pub const CONTEXT_CHARS: usize = 10_000;
/// The output of an inline command, of Bash, of Glob and of Grep. More goes to a file.
pub const INLINE_OUTPUT_CHARS: usize = 30_000;
/// What a session keeps of `CLAUDE_ENV_FILE`.
pub const ENV_SCRIPT_BYTES: usize = MIB;
pub const WATCHED_FILES: usize = 4096;
/// Model calls of a subagent or a forked skill.
pub const SUBAGENT_TURNS: usize = 200;
/// How deep the Agent tool may nest subagents.
pub const AGENT_DEPTH: usize = 3;
/// The read-only calls of one reply that run at once.
pub const OVERLAPPING_CALLS: usize = 10;
/// Model calls of an agent hook.
pub const AGENT_TURNS: usize = 50;
/// Prompt and agent hooks that run at once in a session.
pub const MODEL_HOOKS: usize = 12;
/// The latest skills whose text a session remembers, and whose folders it may read.
pub const REMEMBERED_SKILLS: usize = 64;
/// Skills in one typed line.
pub const STACKED_SKILLS: usize = 6;
/// Different words that start with `@` in a rendered skill.
pub const FILE_MENTIONS: usize = 2000;
pub const RENDERED_BYTES: usize = 16 * MIB;
/// The latest calls of a session whose question or denial is remembered.
pub const PENDING_CALLS: usize = 256;
/// The latest replies about them. A call has one from its guards, and may have one each from three other parties.
pub const REPLIES: usize = 4 * PENDING_CALLS;

pub const BASH_TIMEOUT: Duration = Duration::from_secs(120);
pub const LONGEST_BASH_TIMEOUT: Duration = Duration::from_secs(600);
/// The text of a failed Bash call. More is cut from its middle.
pub const BASH_ERROR_CHARS: usize = 10_000;
/// What Bash and Grep keep of their output. A hook that redacts it must be able to print all of it back as JSON.
pub const TOOL_OUTPUT_BYTES: usize = 2 * MIB;
/// A Bash command that prints more than this is stopped.
pub const FLOOD_BYTES: u64 = 256 << 20;
/// The Bash commands of one session that may run on after their calls.
pub const BACKGROUND_RUNS: usize = 64;
/// The lines that Read gives unless it is asked for another number.
pub const READ_LINES: usize = 2000;
pub const READ_LINE_CHARS: usize = 2000;
/// Read adds no line once it has this much.
pub const READ_BYTES: usize = 100_000;
/// How far into a file Read looks.
pub const READ_SCAN_BYTES: u64 = 256 << 20;
/// This is 5 MB in base64, which is the least that the providers take.
pub const IMAGE_BYTES: usize = 3_750_000;
pub const IMAGE_PIXELS: usize = 8000;
pub const EDITED_FILE_BYTES: usize = 16 * MIB;
/// How long Glob and Grep go on to further files.
pub const SEARCH_TIME: Duration = Duration::from_secs(60);
pub const GLOB_FILES: usize = 100;
pub const GREP_DEFAULT_RESULTS: usize = 250;
pub const GREP_RESULTS: usize = 100_000;
pub const GREP_LINE_CHARS: usize = 500;
/// What a pattern of Grep compiles to.
pub const GREP_REGEX_BYTES: usize = 10 * MIB;
/// The longest line that Grep can search, and the largest file with `multiline`.
pub const GREP_BUFFER_BYTES: usize = 64 * MIB;
