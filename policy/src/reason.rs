//! What a decision says, and why.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Origin, Source};

/// An answer to "may this run?", weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Behavior {
    /// The call may run.
    Allow,
    /// A person must approve the call first.
    Ask,
    /// A hook wants the call parked, and decided again later.
    Defer,
    /// The call must not run.
    Deny,
}

impl fmt::Display for Behavior {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The kinds of reason, in the order in which a decision lists them. A later release may add kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReasonKind {
    /// The call needs approval, and nobody can be asked. The reasons for asking follow this one.
    CannotAsk,
    /// A deny rule matches.
    DenyRule,
    /// The call is not among the tools that an agent or skill is limited to.
    ToolList,
    /// No tool has this name, or its server cannot be reached.
    UnknownTool,
    /// The input does not fit the tool.
    InvalidInput,
    /// The command may remove a whole project, home or system.
    CriticalRemoval,
    /// The call may write to a file that holds configuration or runs code later.
    ProtectedPath,
    /// The settings keep calls inside the working directories.
    OutsideBlocked,
    /// The settings want commands to run in a sandbox, and this one would not.
    Sandbox,
    /// A person answered.
    Person,
    /// The classifier of `auto` mode answered.
    Classifier,
    /// A hook or callback answered.
    Hook,
    /// An ask rule matches.
    AskRule,
    /// The search would take in a file that a deny or ask rule matches.
    RestrictedSearch,
    /// A deny or ask rule may match, and the call's text does not show whether it does.
    PossibleRule,
    /// A restriction that was meant for this call is mistyped, cannot be read or cannot be honoured.
    BrokenRule,
    /// A hook that guards this call gave no verdict.
    FailedHook,
    /// It is not certain which file, program or tool the call means.
    UnclearInput,
    /// The input has a key or a shape that the option `tools` does not describe.
    UnmappedInput,
    /// The tool's server says that a person must approve each call.
    NeedsPerson,
    /// The tool exists to put a question to the user.
    Question,
    /// The call changes files, and the session is in `plan` mode.
    PlanMode,
    /// The input was rewritten in a way that cannot be carried out.
    Rewrite,
    /// No rule, mode or table allows the call.
    NoRule,
}

/// One reason for a decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    /// What a program can match on.
    pub kind: ReasonKind,
    /// What a person can read. Its wording may change between releases.
    pub message: String,
}

/// What a trace entry names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it")]
pub enum TraceKind {
    Rule,
    Hook,
}

/// A rule or hook that mattered to a decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TraceEntry {
    /// Whether it is a rule or a hook.
    pub kind: TraceKind,
    /// The rule as written, or the hook's command.
    pub text: String,
    /// What it said. None for a hook that had no opinion, or that was not run.
    pub behavior: Option<Behavior>,
    /// The part of the command, or the path, that a rule matched.
    pub part: Option<String>,
    /// Who supplied it.
    pub source: Source,
    /// The file that it is written in.
    pub file: Option<Arc<str>>,
    /// Its line in that file.
    pub line: Option<u32>,
}

impl TraceEntry {
    /// Returns an entry that names no part of the call.
    pub fn new(kind: TraceKind, text: &str, behavior: Option<Behavior>, origin: &Origin) -> Self {
        let (source, file, line) = (origin.source, origin.place.file.clone(), origin.place.line);
        Self { kind, text: text.to_owned(), behavior, part: None, source, file, line }
    }
}
