//! Claude Code's skills, hooks, permission rules, plugins and MCP servers, for any agent host.
//!
//! A [`Workspace`] is what is on disk, loaded and frozen. A [`Session`] is one conversation in it.
//!
//! ```
//! use agentcore::{Behavior, CallbackOptions, Event, HostFunction, SessionOptions, ToolCall, Workspace, WorkspaceOptions};
//! use serde_json::{Value, json};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let folder = || Some(folder.path().to_owned());
//! # let options = WorkspaceOptions { cwd: folder(), home: folder(), managed_dir: folder(), ..Default::default() };
//! let workspace = Workspace::open(options)?;
//! let session = workspace.session(SessionOptions::default())?;
//! let no_sudo = HostFunction::new(|event| match event["tool_input"]["command"].as_str() {
//!     Some(command) if command.contains("sudo") => Ok(agentcore::deny("no sudo here")),
//!     _ => Ok(Value::Null),
//! });
//! session.on(Event::PreToolUse, no_sudo, &CallbackOptions::matching("Bash"))?;
//!
//! let decision = session.authorize(ToolCall::new("Bash", json!({"command": "sudo ls"}))?).wait()?;
//! assert_eq!(decision.behavior, Behavior::Deny);
//! # Ok::<(), agentcore::Error>(())
//! ```

// Without the runtime nothing calls the synchronous modules. That build only proves that they need none.
#![cfg_attr(not(feature = "runtime"), expect(dead_code, unused_imports, reason = "see above"))]

mod bundle;
mod credentials;
mod diagnostic;
mod document;
mod error;
// The bindings are built on this.
#[cfg(feature = "runtime")]
#[doc(hidden)]
pub mod facade;
mod files;
mod git_index;
mod hooks;
mod host;
mod limits;
mod local_files;
#[cfg(feature = "runtime")]
mod mcp;
#[cfg(feature = "runtime")]
mod operation;
mod parallel;
mod platform;
mod plugins;
#[cfg(feature = "runtime")]
mod runtime;
#[cfg(feature = "runtime")]
mod session;
mod settings;
mod skills;
mod source;
mod wire;
#[cfg(feature = "runtime")]
mod workspace;

pub use agentcore_policy::shell::{Names, Operands, Program, Programs, Wrapper};
use agentcore_policy::spelling;
pub use agentcore_policy::{CommandPart, HostTool};
pub use credentials::{HIDDEN, hide_credentials};
pub use diagnostic::{Code, Diagnostic, Severity};
pub use error::{Error, ErrorKind, Result};
// The command line reads its own files with this.
#[doc(hidden)]
pub use files::decode_text;
pub use hooks::{CallbackOptions, OnFailure};
pub use host::{Answer, Argument, HostFunction, Response, Service, Suspending, allow, ask, deny};
pub use limits::JSON_DEPTH;
#[cfg(feature = "runtime")]
pub use mcp::api::*;
#[cfg(feature = "runtime")]
pub use operation::{HostCall, Operation, Yield};
// For the bindings.
#[doc(hidden)]
pub use platform::{WakeSocket, wake_descriptor, wake_sockets};
#[cfg(feature = "runtime")]
pub use runtime::{ModelApi, Network, Provider};
#[cfg(feature = "runtime")]
pub use session::{
    AgentOptions, COMMON_FIELDS, Invoker, Plan, ReplyDetails, Resolution, Session, SessionOptions, StandardTool,
    StandardTools, Start, Step, StepStatus, ToolCall, ToolDefinition,
};
pub use settings::HostSandbox;
pub use skills::{BundledSkill, SkillOptions};
pub use source::{Source, Trust};
pub use wire::{
    Approval, AvailableSkill, Behavior, DecidedCall, Decision, Destination, Effort, Event, Failure, Fork, Format,
    Invocation, Mode, Notice, NoticeKind, Object, Outcome, Part, PermissionUpdate, Progress, Reason, ReasonKind,
    RuleValue, Stage, Tool, ToolResult, TraceEntry, TraceKind, UpdateType, events, from_json, json_get, parse_json,
    seconds,
};
#[cfg(feature = "runtime")]
pub use workspace::{
    AgentEntry, CallbackId, Check, Effect, Excerpt, Finding, HookEntry, HookOptions, Inventory, PluginEntry, Review,
    ReviewItem, ReviewKind, RuleEntry, ServerEntry, SkillEntry, State, Workspace, WorkspaceOptions, check,
};

/// The same in every package.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
