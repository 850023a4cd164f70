//! What the table of events can say about one, and the types that it declares.

use std::fmt;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Event, Mode, Object};

/// What a hook can do to an event, beyond observing it and giving the values of its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocking {
    /// Nobody waits for its hooks, and what they say comes as a notice.
    Unawaited,
    Never,
    ByExitCode,
    /// By exit code 2, or by `"decision": "block"`.
    ByDecision,
    /// Only by the `decision` in `hookSpecificOutput`.
    ByOutput,
}

/// The handlers that an event takes from files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandlerTypes {
    All,
    NoAgent,
    NoModel,
    Local,
}

impl HandlerTypes {
    /// As `type` spells them in a hook.
    pub fn names(self) -> &'static [&'static str] {
        let left_out = [Self::All, Self::NoAgent, Self::NoModel].iter().take_while(|wider| **wider != self).count();
        &["command", "mcp_tool", "http", "prompt", "agent"][..5 - left_out]
    }
}

/// Which of `continue` and `systemMessage` count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Honours {
    Both,
    Message,
    Neither,
}

/// What becomes of a hook's plain stdout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stdout {
    Ignored,
    Context,
    /// Its last line is `worktreePath`.
    Path,
}

/// One row of the table.
#[derive(Debug)]
pub struct Facts {
    /// The input field that matchers are tested against, or nothing.
    pub matcher: &'static str,
    pub blocking: Blocking,
    pub types: HandlerTypes,
    pub honours: Honours,
    pub stdout: Stdout,
    pub timeout: Duration,
    pub input: fn(&mut SchemaGenerator) -> Schema,
    /// Of `hookSpecificOutput`.
    pub output: fn(&mut SchemaGenerator) -> Schema,
    /// The input fields that the table lists without a `?`.
    pub(crate) fields: &'static [&'static str],
    pub(crate) optional_fields: &'static [&'static str],
    /// The keys of `hookSpecificOutput` that count.
    pub(crate) output_keys: &'static [&'static str],
    /// Drops the keys of `hookSpecificOutput` that do not count, and fails on a value of the wrong type.
    pub(crate) sift: fn(&mut Object) -> Result<(), String>,
}

/// An event's own fields.
pub trait EventInput: Serialize + DeserializeOwned {
    /// The event that has these fields.
    const EVENT: Event;
}

/// The fields that every event has besides its own. The session fills them in, unless the host gives them.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct CommonInput {
    pub session_id: String,
    pub transcript_path: String,
    pub cwd: String,
    pub permission_mode: Mode,
    pub hook_event_name: Event,
    /// Inside a subagent.
    pub agent_id: Option<String>,
    pub agent_type: Option<String>,
    /// `{level}`.
    pub effort: Option<Object>,
    /// This and the next two are there only if the host gives them to `emit`.
    pub prompt_id: Option<String>,
    pub scratchpad_dir: Option<String>,
    pub model: Option<String>,
    /// `{context_window_size}`.
    pub context_window: Option<Object>,
}

/// Declares `Event`, its `Facts`, and an `…Input` and `…Output` type for each. A `?` marks an optional input.
macro_rules! events {
    ($(
        $(#[doc = $doc:literal])+
        $name:ident $matcher:literal $blocking:ident $types:ident $honours:ident $stdout:ident $seconds:literal
        { $($field:ident: $type:ty),* $(; $($optional:ident?: $optional_type:ty),*)? }
        -> { $($key:ident: $value:ty),* }
    )*) => { pastey::paste! {
        /// A moment in an agent's life at which hooks run.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        #[schemars(rename = "EventName")]
        pub enum Event { $($name),* }

        impl Event {
            /// Every event.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// As settings files spell it.
            pub fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name)),* }
            }

            /// Its row of the table of events.
            pub fn facts(self) -> &'static Facts {
                match self {$(
                    Self::$name => const { &Facts {
                        matcher: $matcher,
                        blocking: Blocking::$blocking,
                        types: HandlerTypes::$types,
                        honours: Honours::$honours,
                        stdout: Stdout::$stdout,
                        timeout: std::time::Duration::from_millis(($seconds as f64 * 1000.0) as u64),
                        input: |generator| generator.subschema_for::<[<$name Input>]>(),
                        output: |generator| generator.subschema_for::<[<$name Output>]>(),
                        fields: &[$(stringify!([<$field>])),*],
                        optional_fields: &[$($(stringify!($optional)),*)?],
                        output_keys: &[$(stringify!($key)),*],
                        sift: |output| {
                            let keys = Event::$name.facts().output_keys;
                            output.retain(|key, value| !value.is_null() && keys.contains(&&**key));
                            $(if let Some(Err(error)) = output.get(stringify!($key)).map(<$value>::deserialize) {
                                return Err(format!("{}: {error}", stringify!($key)));
                            })*
                            Ok(())
                        },
                    }}
                ),*}
            }
        }

        impl std::str::FromStr for Event {
            type Err = crate::Error;

            fn from_str(name: &str) -> crate::Result<Self> {
                match name {
                    $(stringify!($name) => Ok(Self::$name),)*
                    _ => Err(crate::Error::invalid_input(format!("{name:?} is not a hook event"))),
                }
            }
        }

        $(
            $(#[doc = $doc])+
            #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
            pub struct [<$name Input>] {
                $(pub $field: $type,)*
                $($(#[serde(skip_serializing_if = "Option::is_none")] pub $optional: Option<$optional_type>,)*)?
            }

            impl EventInput for [<$name Input>] {
                const EVENT: Event = Event::$name;
            }

            /// What its hooks may put in `hookSpecificOutput`.
            #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
            #[serde(rename_all = "camelCase")]
            pub struct [<$name Output>] {
                $(#[serde(skip_serializing_if = "Option::is_none")] pub [<$key:snake>]: Option<$value>,)*
            }
        )*
    }};
}
pub(super) use events;

impl Event {
    /// The input field that matchers are tested against.
    pub fn matcher_field(self) -> Option<&'static str> {
        Some(self.facts().matcher).filter(|field| !field.is_empty())
    }

    /// Whether the event is about one tool call, so that a hook's `if` can be tested.
    pub(crate) fn is_about_a_tool(self) -> bool {
        self.facts().matcher == "tool_name"
    }

    pub(crate) fn can_be_blocked(self) -> bool {
        !matches!(self.facts().blocking, Blocking::Never | Blocking::Unawaited)
    }

    /// Whether a hook that gives no verdict must not count as a yes.
    pub(crate) fn is_guard(self) -> bool {
        matches!(self, Self::PreToolUse | Self::PermissionRequest | Self::PreSkillShellCommand)
    }

    /// Whether a block makes the agent work on, so that a broken hook could trap it.
    pub(crate) fn block_continues_work(self) -> bool {
        matches!(self, Self::Stop | Self::SubagentStop | Self::TaskCompleted | Self::TeammateIdle)
    }

    /// Whether its hooks get `CLAUDE_ENV_FILE`.
    pub(crate) fn sets_environment(self) -> bool {
        matches!(self, Self::SessionStart | Self::Setup | Self::CwdChanged | Self::FileChanged)
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
