//! The caps on the work that one decision may take. `docs/limits.md` states them for users.

/// The length of a shell command.
pub const SHELL_BYTES: usize = 1 << 20;
/// The brackets and operators of a command, outside heredoc bodies.
pub const SHELL_MARKS: usize = 8192;
/// The words of a command. Those of each `sh -c` or `eval` in it count again.
pub const SHELL_WORDS: usize = 100_000;
/// The substitutions in a command.
pub const SHELL_SUBSTITUTIONS: usize = 64;
/// The depth of `sh -c` within `sh -c`, and of wrappers within wrappers.
pub const SHELL_NESTING: usize = 16;
/// The length of a path, in a call or in a rule.
pub const PATH_BYTES: usize = 4096;
/// The entries that one call may look at, to expand globs and to search folders for a denied file.
pub const SCANNED_FILES: usize = 50_000;
/// How often one call's input may be replaced. A prompt and a hook could otherwise undo each other for ever.
pub const REWRITES: usize = 8;
/// The reasons of one kind that a decision lists.
pub const REASONS_OF_A_KIND: usize = 8;
