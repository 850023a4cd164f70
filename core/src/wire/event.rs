//! The hook events, and the one table of what each may do.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use crate::Error;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Blocking {
    Never,
    ByExitCode,
    /// By exit code 2, or by `"decision": "block"`.
    ByDecision,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HandlerTypes {
    All,
    NoAgent,
    NoModel,
    /// `command` and `mcp_tool`.
    Local,
}

/// Which of `continue` and `systemMessage` count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Honours {
    Both,
    Message,
    Neither,
}

pub(crate) struct Facts {
    matcher: &'static str,
    pub blocking: Blocking,
    pub types: HandlerTypes,
    pub honours: Honours,
    seconds: f64,
    /// The keys of `hookSpecificOutput` that count, and `stdout` if plain output is context.
    outputs: &'static str,
}

impl Facts {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.seconds)
    }

    pub fn has_output(&self, key: &str) -> bool {
        self.outputs.split(' ').any(|output| output == key)
    }
}

macro_rules! events {
    ($($name:ident $matcher:literal $blocking:ident $types:ident $honours:ident $seconds:literal $outputs:literal)*) => {
        /// A moment in an agent's life at which hooks run.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
        #[schemars(rename = "EventName")]
        pub enum Event { $($name),* }

        impl Event {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name)),* }
            }

            pub(crate) fn facts(self) -> &'static Facts {
                match self {$(
                    Self::$name => &Facts {
                        matcher: $matcher,
                        blocking: Blocking::$blocking,
                        types: HandlerTypes::$types,
                        honours: Honours::$honours,
                        seconds: $seconds as f64,
                        outputs: $outputs,
                    }
                ),*}
            }
        }

        impl FromStr for Event {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self, Error> {
                match name {
                    $(stringify!($name) => Ok(Self::$name),)*
                    _ => Err(Error::invalid_input(format!("{name:?} is not a hook event"))),
                }
            }
        }
    };
}

events! {
//  event                matcher field       blocks     types   honours seconds outputs
    SessionStart         "source"            Never      Local   Both    600 "stdout additionalContext initialUserMessage sessionTitle watchPaths reloadSkills"
    Setup                "trigger"           Never      Local   Neither 600 ""
    SessionEnd           "reason"            Never      NoModel Neither 1.5 ""
    UserPromptSubmit     ""                  ByDecision All     Both    30  "stdout additionalContext sessionTitle suppressOriginalPrompt"
    UserPromptExpansion  "command_name"      ByDecision All     Both    600 "stdout additionalContext suppressOriginalPrompt"
    PreSkillShellCommand "tool_name"         ByDecision NoModel Both    600 "permissionDecision updatedInput"
    PreToolUse           "tool_name"         ByDecision All     Both    600 "additionalContext permissionDecision updatedInput"
    PermissionRequest    "tool_name"         Never      NoAgent Both    600 "decision"
    PermissionDenied     "tool_name"         Never      All     Both    600 "retry"
    PostToolUse          "tool_name"         ByDecision All     Both    600 "additionalContext updatedToolOutput updatedMCPToolOutput classifierContext"
    PostToolUseFailure   "tool_name"         ByDecision All     Both    600 "additionalContext"
    PostToolBatch        ""                  ByDecision All     Both    600 "additionalContext"
    Stop                 ""                  ByDecision All     Both    600 "additionalContext"
    StopFailure          "error"             Never      NoModel Neither 600 ""
    Interrupt            ""                  Never      NoModel Neither 600 ""
    SubagentStart        "agent_type"        Never      NoModel Both    600 "additionalContext"
    SubagentStop         "agent_type"        ByDecision All     Both    600 "additionalContext"
    TeammateIdle         ""                  ByExitCode All     Both    600 ""
    TaskCreated          ""                  ByDecision All     Message 600 ""
    TaskCompleted        ""                  ByExitCode All     Both    600 ""
    PreCompact           "trigger"           ByDecision NoModel Neither 600 "stdout"
    PostCompact          "trigger"           Never      NoModel Neither 600 ""
    PreModelSwitch       "to_model"          ByDecision NoModel Both    30  "permissionDecision"
    PostModelSwitch      "to_model"          Never      NoModel Both    30  "stdout additionalContext"
    Elicitation          "mcp_server_name"   ByDecision NoModel Neither 600 "action content"
    ElicitationResult    "mcp_server_name"   ByDecision NoModel Neither 600 "action content"
    ConfigChange         "source"            ByDecision NoModel Neither 600 ""
    InstructionsLoaded   "load_reason"       Never      NoModel Neither 600 ""
    CwdChanged           ""                  Never      NoModel Message 600 "watchPaths"
    FileChanged          "file_path"         Never      NoModel Message 600 "watchPaths"
    DirectoryAdded       "source"            Never      NoModel Message 600 ""
    WorktreeCreate       ""                  ByExitCode NoModel Neither 600 "worktreePath"
    WorktreeRemove       ""                  ByExitCode NoModel Neither 600 ""
    Notification         "notification_type" Never      NoModel Neither 600 ""
    MessageDisplay       ""                  Never      NoModel Neither 10  "displayContent"
}

impl Event {
    /// The input field that matchers are tested against.
    pub fn matcher_field(self) -> Option<&'static str> {
        Some(self.facts().matcher).filter(|field| !field.is_empty())
    }

    /// Whether the event is about one tool call, so that a hook's `if` can be tested.
    pub(crate) fn is_about_a_tool(self) -> bool {
        self.facts().matcher == "tool_name"
    }

    /// Whether a hook that gives no verdict must not count as a yes.
    pub(crate) fn is_guard(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PermissionRequest | Self::PreSkillShellCommand)
    }

    /// Whether a block makes the agent work on, so that a broken hook could trap it.
    pub(crate) fn block_continues_work(self) -> bool {
        matches!(self, Self::Stop | Self::SubagentStop | Self::TaskCompleted | Self::TeammateIdle)
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
