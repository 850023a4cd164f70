//! The caps on the work that one decision may take. `docs/limits.md` states them for users.

/// The length of a shell command.
pub const SHELL_BYTES: usize = 1 << 20;
/// The words and commands of a command line. Those in a loop, `sh -c` or `eval` count each time that they are followed.
pub const SHELL_WORDS: usize = 200_000;
/// The depth of constructs within constructs, `sh -c` included, and of wrappers within wrappers.
pub const SHELL_NESTING: usize = 24;
/// The rounds of a `for` loop, and the words of a brace expansion, that are followed one by one.
pub const SHELL_ROUNDS: usize = 64;
/// The variables whose values are followed at one time.
pub const SHELL_VARIABLES: usize = 64;
/// The length of the name of a variable that a command line sets.
pub const SHELL_NAME_BYTES: usize = 128;
/// The directories that a shell may be in after some `cd`s have failed.
pub const SHELL_DIRECTORIES: usize = 32;
/// The length of a directory that `cd` is followed into.
pub const SHELL_DIRECTORY_BYTES: usize = 1024;
/// The length of a path, in a call or in a rule.
pub const PATH_BYTES: usize = 4096;
/// The entries that one call may look at, to expand globs and to search folders for a denied file.
pub const SCANNED_FILES: usize = 50_000;
/// How often one call's input may be replaced. A prompt and a hook could otherwise undo each other for ever.
pub const REWRITES: usize = 8;
/// The reasons of one kind that a decision lists.
pub const REASONS_OF_A_KIND: usize = 8;
