//! Which standard tools there are, and how they are described to the model.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::{Tool, wire};

/// A tool that the library can run by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum StandardTool {
    Bash,
    Read,
    Write,
    Edit,
    Glob,
    Grep,
}

/// The standard tools that a session offers: `true` for all of them, or a list of names.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "true, false, or a list of the names Bash, Read, Write, Edit, Glob and Grep")]
pub enum StandardTools {
    All(bool),
    Named(Vec<StandardTool>),
}

impl Default for StandardTools {
    fn default() -> Self {
        Self::All(false)
    }
}

impl From<bool> for StandardTools {
    fn from(all: bool) -> Self {
        Self::All(all)
    }
}

impl StandardTools {
    pub(in crate::session) fn iter(&self) -> impl Iterator<Item = StandardTool> {
        use StandardTool::*;
        [Bash, Read, Write, Edit, Glob, Grep].into_iter().filter(move |tool| match self {
            Self::All(all) => *all,
            Self::Named(named) => named.contains(tool),
        })
    }

    pub(in crate::session) fn find(&self, name: &str) -> Option<StandardTool> {
        self.iter().find(|tool| tool.name() == name)
    }
}

impl StandardTool {
    /// The name that the model, rules and hooks use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bash => "Bash",
            Self::Read => "Read",
            Self::Write => "Write",
            Self::Edit => "Edit",
            Self::Glob => "Glob",
            Self::Grep => "Grep",
        }
    }

    pub(in crate::session) fn definition(self) -> Tool {
        let field = |kind: &str, description: &str| json!({"type": kind, "description": description});
        let text = |description| field("string", description);
        let number = |description| field("integer", description);
        let flag = |description| field("boolean", description);
        let file_path = text("The file's path, absolute or from the current directory.");
        let (description, properties, required): (_, _, &[_]) = match self {
            Self::Bash => (
                "Runs a command in bash, and gives stdout and stderr together. A `cd` lasts to the next call, but \
                 variables do not. The command has no terminal and no input. Long output goes to a file. To read, \
                 change or find files, prefer the tools for that, which need fewer approvals.",
                json!({
                    "command": text("The command line."),
                    "description": text("A few words for the user on what the command does."),
                    "timeout": number("Milliseconds to wait. The default is 120000, and the most is 600000."),
                    "run_in_background": flag("Return at once, with the path of a file that collects the output."),
                }),
                &["command"],
            ),
            Self::Read => (
                "Reads a text file, or shows a PNG, JPEG, GIF or WebP image. Each line of text comes after its number \
                 and a tab, which are not part of the file. It gives the first 2000 lines unless you name others.",
                json!({
                    "file_path": file_path,
                    "offset": number("The first line to read, counted from 1."),
                    "limit": number("How many lines to read."),
                }),
                &["file_path"],
            ),
            Self::Write => (
                "Creates a file, with any folders that it needs, or replaces all of its content. To change part of a \
                 file, use Edit.",
                json!({"file_path": file_path, "content": text("The whole new content.")}),
                &["file_path", "content"],
            ),
            Self::Edit => (
                "Replaces exact text in a file. The text must occur exactly once unless `replace_all` is set, so \
                 include enough of the lines around it. Leave out the line numbers that Read shows.",
                json!({
                    "file_path": file_path,
                    "old_string": text("The text to replace, with its indentation. Empty text creates a new file."),
                    "new_string": text("The text to put in its place."),
                    "replace_all": flag("Replace every occurrence."),
                }),
                &["file_path", "old_string", "new_string"],
            ),
            Self::Glob => (
                "Finds files by name, and lists the 100 that were changed last. Hidden files and files that git \
                 ignores are included.",
                json!({
                    "pattern": text("A glob, such as `src/**/*.{ts,tsx}` or `**/Makefile`."),
                    "path": text("The folder to search. The default is the current directory."),
                }),
                &["pattern"],
            ),
            Self::Grep => (
                "Searches the content of files, with ripgrep's regular expressions. It skips binary files, and files \
                 that git ignores unless `path` or `glob` selects them.",
                json!({
                    "pattern": text("The regular expression. Put a backslash before a literal bracket or brace."),
                    "path": text("The file or folder to search. The default is the current directory."),
                    "glob": text("Search only the files that match, as in `*.{ts,tsx}`."),
                    "type": text("Search only files of this ripgrep type, such as `rust` or `py`."),
                    "output_mode": {
                        "type": "string",
                        "enum": ["files_with_matches", "content", "count"],
                        "description": "Give the files' paths (the default), the matching lines, or their number.",
                    },
                    "-i": flag("Ignore case."),
                    "-n": flag("Number the lines. The default is true."),
                    "-A": number("Lines to show after each match."),
                    "-B": number("Lines to show before each match."),
                    "-C": number("Lines to show before and after each match."),
                    "multiline": flag("Let a match span lines, and let `.` match a line end."),
                    "head_limit": number("The most lines or files to give. The default is 250, and 0 gives all."),
                    "offset": number("How many lines or files to skip first."),
                }),
                &["pattern"],
            ),
        };
        let is_read_only = matches!(self, Self::Read | Self::Glob | Self::Grep);
        let annotations = Some(wire::object([("readOnlyHint", is_read_only.into())]));
        Tool { annotations, ..Tool::built_in(self.name(), description, properties, required) }
    }
}
