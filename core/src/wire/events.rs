//! The hook events: the one table of what each carries and what its hooks may do. The engine, the types in every
//! language and `docs/events.md` all come from it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::event::events;
pub use super::event::{Blocking, CommonInput, EventInput, Facts, HandlerTypes, Honours, Stdout};
use super::{Approval, Behavior, Object};

/// An answer to an MCP server's question, from the least to the most refusing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Accept,
    Cancel,
    Decline,
}

// Name, matcher field, blocking, handler types, honours, stdout, seconds; then input -> output.
events! {
    /// A session begins: `startup`, `resume`, `clear`, `compact` or `fork`. Wait for it before the first model call.
    SessionStart "source" Never Local Both Context 600
    { source: String; session_title?: String, seconds_since_last_response?: f64, context_tokens?: u64,
      prompt_cache_likely_expired?: bool, estimated_cache_write_usd?: f64 }
    -> { additionalContext: String, initialUserMessage: String, sessionTitle: String, watchPaths: Vec<String>,
         reloadSkills: bool }

    /// The user asked for an `init` or `maintenance` run.
    Setup "trigger" Never Local Neither Ignored 600
    { trigger: String } -> {}

    /// The session ends: `clear`, `resume`, `logout`, `prompt_input_exit` or `other`. Its hooks share one timeout.
    SessionEnd "reason" Never NoModel Neither Ignored 1.5
    { reason: String } -> {}

    /// The user sent a prompt. A block drops it, and the reason is for the user only.
    UserPromptSubmit "" ByDecision All Both Context 30
    { prompt: String; source?: String, session_title?: String, attachments?: Vec<Object> }
    -> { additionalContext: String, sessionTitle: String, suppressOriginalPrompt: bool }

    /// The user typed a command; `invoke_skill` fires this. A block leaves it unexpanded.
    UserPromptExpansion "command_name" ByDecision All Both Context 600
    { command_name: String, command_args: String, prompt: String, expansion_type: String; command_source?: String }
    -> { additionalContext: String, suppressOriginalPrompt: bool }

    /// A skill's inline command is about to run; `invoke_skill` fires this. Anything but silence or allow skips it.
    PreSkillShellCommand "tool_name" ByDecision NoModel Both Ignored 600
    { tool_name: String, tool_input: Object, tool_use_id: String, command_name: String, invoked_by: String;
      command_source?: String }
    -> { permissionDecision: Behavior, permissionDecisionReason: String, updatedInput: Object }

    /// A tool call is being decided; `authorize` fires this. A block denies it.
    PreToolUse "tool_name" ByDecision All Both Ignored 600
    { tool_name: String, tool_input: Object, tool_use_id: String; mcp_server?: Object }
    -> { permissionDecision: Behavior, permissionDecisionReason: String, updatedInput: Object,
         additionalContext: String }

    /// The user is about to be asked; `authorize` fires this. `decision` answers in their place.
    PermissionRequest "tool_name" ByOutput NoAgent Both Ignored 600
    { tool_name: String, tool_input: Object; mcp_server?: Object, permission_suggestions?: Vec<Object> }
    -> { decision: Approval }

    /// A call was denied; `authorize` fires this. `retry` counts only after the `auto` classifier's refusal.
    PermissionDenied "tool_name" Never All Both Ignored 600
    { tool_name: String, tool_input: Object, tool_use_id: String, reason: String; mcp_server?: Object }
    -> { retry: bool }

    /// A tool has run; `finish` fires this. A block undoes nothing, and its reason goes to the model.
    PostToolUse "tool_name" ByDecision All Both Ignored 600
    { tool_name: String, tool_input: Object, tool_use_id: String, tool_response: Value;
      mcp_server?: Object, duration_ms?: f64 }
    -> { additionalContext: String, updatedToolOutput: Value, classifierContext: String }

    /// A tool has failed; `finish` fires this. Its hooks can replace the error that the model reads, or add to it.
    PostToolUseFailure "tool_name" ByDecision All Both Ignored 600
    { tool_name: String, tool_input: Object, tool_use_id: String, error: String;
      mcp_server?: Object, is_interrupt?: bool, duration_ms?: f64 }
    -> { additionalContext: String, updatedToolOutput: Value }

    /// All calls of one model response are done. A block ends the turn before the next model call.
    PostToolBatch "" ByDecision All Both Ignored 600
    { tool_calls: Vec<Object> } -> { additionalContext: String }

    /// The model has finished its answer. A block, or context, makes the turn go on.
    Stop "" ByDecision All Both Ignored 600
    { stop_hook_active: bool; last_assistant_message?: String, background_tasks?: Vec<Object>,
      session_crons?: Vec<Object> }
    -> { additionalContext: String }

    /// The turn ended on an error of the model's API, such as `rate_limit`, `overloaded` or `server_error`.
    StopFailure "error" Never NoModel Neither Ignored 600
    { error: String; error_details?: String, last_assistant_message?: String } -> {}

    /// The turn was interrupted.
    Interrupt "" Unawaited NoModel Neither Ignored 600
    { source: String, reason: String; via?: String } -> {}

    /// A subagent starts. The context is for it.
    SubagentStart "agent_type" Never NoModel Both Ignored 600
    { agent_type: String, agent_id: String } -> { additionalContext: String }

    /// A subagent has finished its answer. A block, or context, makes it go on.
    SubagentStop "agent_type" ByDecision All Both Ignored 600
    { agent_type: String, agent_id: String, agent_transcript_path: String, stop_hook_active: bool;
      last_assistant_message?: String, background_tasks?: Vec<Object>, session_crons?: Vec<Object> }
    -> { additionalContext: String }

    /// A teammate has nothing left to do. A block makes it work on the reason.
    TeammateIdle "" ByExitCode All Both Ignored 600
    { teammate_name: String, team_name: String } -> {}

    /// A task was added. A block removes it.
    TaskCreated "" ByDecision All Message Ignored 600
    { task_id: String, task_subject: String; task_description?: String, teammate_name?: String, team_name?: String }
    -> {}

    /// A task is being closed. A block keeps it open.
    TaskCompleted "" ByExitCode All Both Ignored 600
    { task_id: String, task_subject: String; task_description?: String, teammate_name?: String, team_name?: String }
    -> {}

    /// A `manual` or `auto` summary is about to be made. A block prevents that; context adds to the instructions.
    PreCompact "trigger" ByDecision NoModel Neither Context 600
    { trigger: String, custom_instructions: Option<String> } -> {}

    /// The conversation was summarised. The context holds the skills that were in it.
    PostCompact "trigger" Never NoModel Neither Ignored 600
    { trigger: String, compact_summary: String } -> {}

    /// The model is about to change. A block or a timeout prevents that; with nobody to ask, so does `ask`.
    PreModelSwitch "to_model" ByDecision NoModel Both Ignored 30
    { to_model: String, from_model: String, requested_model: Option<String>, source: String, context_tokens: u64,
      prompt_cache_warm: bool, cache_ttl: String, estimated_cache_write_usd: f64, pricing: String }
    -> { permissionDecision: Behavior, permissionDecisionReason: String }

    /// The model has changed.
    PostModelSwitch "to_model" Never NoModel Both Context 30
    { to_model: String, from_model: String, requested_model: Option<String>, source: String, context_tokens: u64,
      prompt_cache_warm: bool, cache_ttl: String, estimated_cache_write_usd: f64, pricing: String }
    -> { additionalContext: String }

    /// An MCP server asks the user something. `action` answers in their place, and a block declines.
    Elicitation "mcp_server_name" ByDecision NoModel Neither Ignored 600
    { mcp_server_name: String, message: String; mode?: String, url?: String, elicitation_id?: String,
      requested_schema?: Object }
    -> { action: Action, content: Object }

    /// The user has answered an MCP server. The output replaces the answer, and a block declines.
    ElicitationResult "mcp_server_name" ByDecision NoModel Neither Ignored 600
    { mcp_server_name: String, action: String; content?: Object, mode?: String, elicitation_id?: String }
    -> { action: Action, content: Object }

    /// A configuration file changed; the watcher fires this. A block keeps the old content, except for policy.
    ConfigChange "source" ByDecision NoModel Neither Ignored 600
    { source: String; file_path?: String } -> {}

    /// A `CLAUDE.md` or rules file was read, as at `session_start`, by `include` or after a `compact`.
    InstructionsLoaded "load_reason" Unawaited NoModel Neither Ignored 600
    { load_reason: String, file_path: String, memory_type: String; globs?: Vec<String>, trigger_file_path?: String,
      parent_file_path?: String }
    -> {}

    /// The agent's shell changed directory. Later calls and hooks start in `new_cwd`.
    CwdChanged "" Never NoModel Message Ignored 600
    { old_cwd: String, new_cwd: String } -> { watchPaths: Vec<String> }

    /// A watched file changed; the watcher fires this. Matchers test its base name, and name the files to watch.
    FileChanged "file_path" Never NoModel Message Ignored 600
    { file_path: String, event: String } -> { watchPaths: Vec<String> }

    /// A working directory was added: `slash_command` or `register_repo_root`.
    DirectoryAdded "source" Unawaited NoModel Message Ignored 600
    { source: String, directory: String } -> {}

    /// A worktree is needed. If there are hooks, they make it in git's place; any failure, or no path, blocks.
    WorktreeCreate "" ByExitCode NoModel Neither Path 600
    { name: String } -> { worktreePath: String }

    /// A worktree is to be removed. A failure blocks if the folder is still there.
    WorktreeRemove "" ByExitCode NoModel Neither Ignored 600
    { worktree_path: String } -> {}

    /// The host is notifying the user, as with `permission_prompt` or `idle_prompt`.
    Notification "notification_type" Never NoModel Neither Ignored 600
    { notification_type: String, message: String; title?: String } -> {}

    /// Part of an answer is about to be shown. `displayContent` replaces it, on the screen only.
    MessageDisplay "" Never NoModel Neither Ignored 10
    { turn_id: String, message_id: String, index: u64, r#final: bool, delta: String } -> { displayContent: String }
}
