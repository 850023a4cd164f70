//! Claude Code's tools, as far as rules care.

use super::command::Shell;
use super::path::Access;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Shell(Shell),
    /// Names one file, in this field.
    File(Access, &'static str),
    /// Searches the folder in `path`, or the current one.
    Search,
    Fetch,
    Skill,
    Agent,
    /// Needs no approval.
    Safe,
    /// Exists to ask the user something.
    Question,
    /// Needs approval, and has no specifier.
    Plain,
}

/// Declares the tools once, for a quick lookup and for a list of their names.
macro_rules! tools {
    ($($($name:literal)|+ => $kind:expr,)*) => {
        pub(super) fn kind(tool: &str) -> Option<Kind> {
            match tool {
                $($($name)|+ => Some($kind),)*
                _ => None,
            }
        }

        pub(crate) fn names<'a>() -> impl Iterator<Item = &'a str> {
            [$($($name),+),*].into_iter()
        }
    };
}

tools! {
    "Bash" | "Monitor" => Kind::Shell(Shell::Bash),
    "PowerShell" => Kind::Shell(Shell::PowerShell),
    "Read" => Kind::File(Access::Read, "file_path"),
    "LSP" => Kind::File(Access::Read, "filePath"),
    "Edit" | "MultiEdit" | "Write" => Kind::File(Access::Write, "file_path"),
    "NotebookEdit" => Kind::File(Access::Write, "notebook_path"),
    "Glob" | "Grep" => Kind::Search,
    "WebFetch" => Kind::Fetch,
    "Skill" => Kind::Skill,
    "Agent" => Kind::Agent,
    "BashOutput" | "CronList" | "EndConversation" | "EnterPlanMode" | "ListMcpResourcesTool" | "ReadMcpResourceTool"
    | "TaskCreate" | "TaskGet" | "TaskList" | "TaskOutput" | "TaskStop" | "TaskUpdate" | "TodoWrite"
    | "ToolSearch" => Kind::Safe,
    "AskUserQuestion" | "ExitPlanMode" => Kind::Question,
    "CronCreate" | "CronDelete" | "EnterWorktree" | "ExitWorktree" | "KillShell" | "WebSearch" => Kind::Plain,
}

/// `Task` is the old name of `Agent`.
pub(crate) fn canonical_tool(name: &str) -> &str {
    if name == "Task" { "Agent" } else { name }
}

/// The field in which a file tool names its file.
pub(crate) fn path_field(tool: &str) -> Option<&'static str> {
    if let Some(Kind::File(_, field)) = kind(tool) { Some(field) } else { None }
}

/// A server's or tool's name as it stands in `mcp__server__tool`.
pub(crate) fn mcp_name(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// A skill's name without the slash that is typed before it. The gate and the lookup must agree on this.
pub(crate) fn skill_name(called: &str) -> &str {
    called.trim_start_matches(|c: char| c == '/' || c.is_whitespace()).trim_end()
}
