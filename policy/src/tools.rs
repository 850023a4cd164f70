//! Claude Code's tools, as far as rules care.

use crate::paths::Access;
use crate::shell::Shell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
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
        pub(crate) fn kind(tool: &str) -> Option<Kind> {
            match tool {
                $($($name)|+ => Some($kind),)*
                _ => None,
            }
        }

        /// Returns the name of every tool that rules know.
        pub fn names<'a>() -> impl Iterator<Item = &'a str> {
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
pub fn canonical_tool(name: &str) -> &str {
    if name == "Task" { "Agent" } else { name }
}

/// The field in which a file tool names its file.
pub fn path_field(tool: &str) -> Option<&'static str> {
    if let Some(Kind::File(_, field)) = kind(tool) { Some(field) } else { None }
}

/// A server's or tool's name as it stands in `mcp__server__tool`.
pub fn mcp_name(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// A skill's name without the slash that is typed before it. The gate and the lookup must agree on this.
pub fn skill_name(called: &str) -> &str {
    called.trim_start_matches(|c: char| c == '/' || c.is_whitespace()).trim_end()
}

/// Returns whether a rule for the tool `named` bears on calls of `tool`.
pub fn governs(named: &str, tool: &str) -> bool {
    let [named, tool] = [named, tool].map(canonical_tool);
    match (kind(named), kind(tool)) {
        (Some(Kind::File(access, _)), Some(Kind::File(other, _))) => access == other,
        (Some(Kind::File(Access::Read, _)), Some(Kind::Search)) => true,
        (Some(Kind::Shell(shell)), Some(Kind::Shell(other))) => shell == other,
        _ => named == tool,
    }
}

/// What one field of a tool's input holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Field {
    /// Text without which rules or guards cannot judge the call.
    Required,
    Text,
    Number,
    Flag,
    List,
    /// A list without which guards cannot judge the call.
    RequiredList,
}

/// Returns the fields of a tool's input. A tool that rules judge by its name alone has no entry.
pub(crate) fn fields(tool: &str) -> Option<&'static [(&'static str, Field)]> {
    use Field::*;
    #[rustfmt::skip]
    let fields: &[_] = match canonical_tool(tool) {
        "Bash" | "PowerShell" => &[
            ("command", Required), ("description", Text), ("timeout", Number), ("run_in_background", Flag),
            ("dangerouslyDisableSandbox", Flag),
        ],
        "Monitor" => &[("command", Required), ("description", Text), ("timeout_ms", Number), ("persistent", Flag)],
        "Read" => &[("file_path", Required), ("offset", Number), ("limit", Number), ("pages", Text)],
        "LSP" => &[("filePath", Required), ("operation", Text), ("line", Number), ("character", Number)],
        "Write" => &[("file_path", Required), ("content", Required)],
        "Edit" => &[("file_path", Required), ("old_string", Required), ("new_string", Required), ("replace_all", Flag)],
        "MultiEdit" => &[("file_path", Required), ("edits", RequiredList)],
        "NotebookEdit" => &[
            ("notebook_path", Required), ("new_source", Required), ("cell_id", Text), ("cell_type", Text),
            ("edit_mode", Text),
        ],
        "Glob" => &[("pattern", Required), ("path", Text)],
        "Grep" => &[
            ("pattern", Required), ("path", Text), ("glob", Text), ("type", Text), ("output_mode", Text), ("-i", Flag),
            ("-n", Flag), ("-o", Flag), ("multiline", Flag), ("-A", Number), ("-B", Number), ("-C", Number),
            ("context", Number), ("head_limit", Number), ("offset", Number),
        ],
        "WebFetch" => &[("url", Required), ("prompt", Text)],
        "WebSearch" => &[("query", Required), ("allowed_domains", List), ("blocked_domains", List)],
        "Agent" => &[
            ("prompt", Required), ("description", Text), ("subagent_type", Text), ("model", Text),
            ("run_in_background", Flag), ("isolation", Text), ("name", Text),
        ],
        "Skill" => &[("skill", Required), ("args", Text)],
        _ => return None,
    };
    Some(fields)
}

/// Returns the field that rules test, if a call of this tool may leave it out.
pub(crate) fn defaulted_field(tool: &str) -> Option<&'static str> {
    match kind(canonical_tool(tool))? {
        Kind::Search => Some("path"),
        Kind::Agent => Some("subagent_type"),
        _ => None,
    }
}
