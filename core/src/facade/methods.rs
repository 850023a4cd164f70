//! Every method that the bindings offer. Add an entry and run `tools/generate`, and each language has the method.
//!
//! An entry's doc comment becomes its documentation in every language. A method that returns an [`Operation`] waits, so
//! it gets an async twin and can be cancelled. A parameter is optional if it has a default, which is written as JSON.
//! A method takes at most one host function. The operation holds that function if the method waits, and otherwise the
//! session or workspace keeps it.
//!
//! | Attribute | On | Meaning |
//! |---|---|---|
//! | `property` | A method | It is a property in Python and Node |
//! | `custom = [..]` | A method | These bindings write it by hand, because they are faster that way |
//! | `c_name`, `c_short` | A method | C has two functions: one takes every parameter, and one only the required ones |
//! | `spread` | A parameter | Its fields are parameters of their own, except in C, which takes one JSON object |
//! | `without = [..]` | A spread parameter | These fields mean nothing to this method |
//! | `named` | An optional parameter | Node takes it in the options object |

use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use serde_json::{Value, json};

use super::parameter::{Arguments, OptionalFunction, Parameter};
use super::table::{Returned, annotated, attribute, methods};
use super::{Output, Request, Target};
use crate::*;

methods! {
    impl Workspace as workspace {
        /// Returns what was loaded, and what was wrong with it.
        fn inventory() -> Inventory { workspace.inventory() }

        /// Returns what trusting the workspace would run and grant, with the digest to pass as `approved`.
        fn review() -> Review { workspace.review()? }

        /// Returns the review that the user has yet to answer. Without the option `consent` there is none.
        fn pending_review() -> Option<Review> { workspace.pending_review() }

        /// Stores the user's answer to the review that has this digest. With the option `consent`, it also reloads.
        fn record_consent(digest: String, approve: bool) -> () { workspace.record_consent(&digest, approve)? }

        /// Removes the stored answer for this folder. With the option `consent`, it also reloads.
        fn forget_consent() -> () { workspace.forget_consent()? }

        /// Reads every file again. Sessions see the result at their next call.
        ///
        /// If a digest is given as `approved`, the workspace is trusted by that digest from now on. The call is refused
        /// if the files do not match it.
        #[c_name = "reload_approved"]
        #[c_short = "reload"]
        fn reload(#[named] approved: Option<String> = null) -> () {
            approved.map_or_else(|| workspace.reload(), |digest| workspace.reload_approved(&digest))?
        }
    }

    impl Session as session {
        /// The session's id. A subagent has its parent's.
        #[property]
        fn id() -> String { session.id().into() }

        /// A subagent's own id. Other sessions have none.
        #[property]
        fn agent_id() -> Option<String> { session.agent_id().map(Into::into) }

        /// The permission mode in force.
        #[property]
        fn mode() -> Mode { session.mode()? }

        /// Fires SessionStart, and returns the system prompt and the tools for every request to the model. Calling it
        /// again returns the same two. The first `prompt` calls it if you have not.
        ///
        /// `source` is what hooks are told. By default it is `startup`, or `resume` for a session that was saved.
        fn start(#[named] source: Option<String> = null) -> Operation<Start> { session.start(source) }

        /// Takes the user's message. It fires UserPromptSubmit, expands a typed `/skill` and attaches `@files`. Append
        /// the step's `history` to yours, and call the model if its `status` is `continue`.
        fn prompt(text: String) -> Operation<Step> { session.prompt(&text) }

        /// Takes the model's reply, in the session's `format`. It decides and runs the reply's tool calls, or fires
        /// Stop if there are none. The step's `history` starts with the reply itself.
        fn answer(reply: Value) -> Operation<Step> { session.answer(reply) }

        /// Gives a person's answer to the pending call `id`, and carries on. The rules are consulted again before the
        /// call runs.
        fn resolve(id: String, #[spread] resolution: Resolution) -> Operation<Step> { session.resolve(&id, resolution) }

        /// Returns the decisions of the calls that wait for `resolve`.
        fn pending() -> Vec<Decision> { session.pending()? }

        /// Fires PreCompact. Unless the outcome is blocked, summarise the history, with the outcome's `context` as
        /// instructions. `trigger` is `auto`, which is the default, or `manual`.
        fn before_compact(
            #[named] trigger: Option<String> = null,
            #[named] instructions: Option<String> = null,
        ) -> Operation<Outcome> {
            session.before_compact(trigger, instructions)
        }

        /// Fires PostCompact and SessionStart. The step's `history` replaces your whole history. It holds the summary,
        /// and the skills and context that the model still needs.
        fn after_compact(summary: String, #[named] trigger: Option<String> = null) -> Operation<Step> {
            session.after_compact(&summary, trigger)
        }

        /// Fires SessionEnd, unless that has been done. `reason` is what hooks are told, and is `other` by default.
        fn end(reason: Option<String> = null) -> Operation<Outcome> { session.end(reason) }

        /// Whether closing the session would fire SessionEnd. It would once `start` has run, unless the session has
        /// ended or has not been used since it was saved.
        #[property]
        fn needs_end() -> bool { session.needs_end() }

        /// Takes the model's reply as `answer` does, but leaves its tool calls to `run_call`. This is for a framework
        /// that owns the loop. The step's `history` has only what the framework lacks.
        fn observe(reply: Value) -> Operation<Step> { session.observe(reply) }

        /// The same as `observe`, for a framework that decides by itself which reply is the last. It never fires Stop,
        /// so call `stop` when the framework's run ends.
        fn observe_only(reply: Value) -> Operation<Step> { session.observe_only(reply) }

        /// Fires Stop for the final `answer` of a framework's run, unless a hook has ended the turn already. If the
        /// status is `continue`, give the model the step's `history`.
        fn stop(answer: String) -> Operation<Step> { session.stop(&answer) }

        /// Call this before each request that a framework makes to the model. It ends the calls that the framework has
        /// answered by itself. Give the model the outcome's `context`, or end the run if it is `stopped`.
        fn proceed() -> Operation<Outcome> { session.proceed() }

        /// The same as `question`, for a tool that always needs a person. It returns the decision unless the call is
        /// refused.
        fn question_always(#[spread] #[without = ["approved"]] call: ToolCall) -> Operation<Option<Decision>> {
            session.question_always(call)
        }

        /// Decides a call, and returns the decision only if a person must approve it. After their yes, pass the call to
        /// `run_call` with `approved`.
        fn question(#[spread] #[without = ["approved"]] call: ToolCall) -> Operation<Option<Decision>> {
            session.question(call)
        }

        /// Runs one call of an observed reply, as `call_tool` does. The result's `content` also holds all the context
        /// for the model, and `context` has that part alone. PostToolBatch fires after the reply's last call.
        fn run_call(#[spread] call: ToolCall, run: OptionalFunction) -> Operation<ToolResult> {
            session.run_call(call, run.0)
        }

        /// Adds a tool of yours to this session and its subagents, in place of any with the same name. `run` takes the
        /// input and returns the output, and is called only if the call is allowed. Add your tools before `start`.
        fn add_tool(#[spread] tool: ToolDefinition, run: HostFunction) -> () { session.add_tool(tool, run)? }

        /// Fires an event. `fields` are the event's own fields, and the session adds the common ones.
        #[custom = ["python", "node", "c"]]
        fn emit(event: Event, fields: Option<Object> = null) -> Operation<Outcome> {
            session.emit(event, fields.unwrap_or_default())
        }

        /// Decides a call short of asking the user, so the answer may be `ask`. Run the call only if the decision's
        /// `behavior` is `allow`, and run it with the decision's `input`, which is what was judged.
        #[custom = ["python", "node"]]
        fn authorize(#[spread] #[without = ["approved"]] call: ToolCall) -> Operation<Decision> {
            session.authorize(call)
        }

        /// Returns what the rules and the mode say about a call, with the hooks that would run in its trace. It runs
        /// nothing.
        fn explain(#[spread] #[without = ["approved"]] call: ToolCall) -> Decision { session.explain(call)? }

        /// Fires the after-hooks for a call that you ran. `decision` is what `authorize` returned for the call.
        #[custom = ["python", "node"]]
        fn finish(decision: Decided, #[spread] result: CallEnding) -> Operation<Outcome> {
            session.finish(decision.0, result.error.map_or(Ok(result.output), Err))
        }

        /// Decides a call, asks the user if need be, runs it and fires the after-hooks.
        ///
        /// `run` takes the input and returns the output. Without `run`, the tool must be one of the session's tools.
        /// A call that is denied or fails gives a result with `error` set.
        #[custom = ["python", "node"]]
        fn call_tool(#[spread] call: ToolCall, run: OptionalFunction) -> Operation<ToolResult> {
            session.call_tool(call, run.0)
        }

        /// Returns the tools that the session offers to the model. This starts the MCP servers.
        fn tools() -> Operation<Vec<Tool>> { session.tools() }

        /// Returns the status of each MCP server. It starts none.
        fn servers() -> Vec<ServerStatus> { session.servers()? }

        /// Connects every MCP server that may start, and returns the status of each.
        fn connect_all() -> Operation<Vec<ServerStatus>> { session.connect_all() }

        /// Signs in to an MCP server with OAuth, and connects. The `open_url` service gets the page to open.
        fn login(server: String) -> Operation<ServerStatus> { session.login(&server) }

        /// Forgets an MCP server's tokens, and asks their issuer to revoke them.
        fn logout(server: String) -> Operation<ServerStatus> { session.logout(&server) }

        /// Returns one line for each skill that the model may use. The text is empty if there is no such skill.
        fn skill_listing() -> String { session.skill_listing()? }

        /// Returns the skills that the model may use as the open format's `<available_skills>`, with each one's file.
        fn skill_catalog() -> String { session.skill_catalog()? }

        /// Returns every skill that can be invoked now, for a menu.
        fn skills() -> Vec<AvailableSkill> { session.skills()? }

        /// Says that the model has read or edited a file, and returns the skills that this brings to light.
        fn touch(path: String) -> Vec<AvailableSkill> { session.touch(path)? }

        /// Renders a skill, and adds its grants and hooks to the session. `name` may be the user's line as typed.
        /// `by` is `user`, `model` or `host`.
        fn invoke_skill(name: String, args: String = "", #[named] by: Invoker = "user") -> Operation<Invocation> {
            session.invoke_skill(&name, &args, by)
        }

        /// Takes what has happened between calls. If there is nothing yet, it waits for up to `wait` seconds.
        fn notices(#[named] wait: f64 = 0) -> Operation<Vec<Notice>> { session.notices(seconds("wait", wait)?) }

        /// Returns shell code to run before each Bash command. It sets the settings' `env` and what hooks have set, and
        /// puts the plugins' programs on the `PATH`.
        fn env_script() -> String { session.env_script() }

        /// Returns those of `paths` that no deny or ask rule keeps from being read. A host that searches by itself
        /// passes its results through this.
        fn readable(paths: Vec<String>) -> Vec<String> { session.readable(paths)? }

        /// Adds a message to the transcript that hooks read. `content` is a string, or a list of content blocks.
        ///
        /// For a reply, also give its `model` and its `usage`, from which hooks add up costs.
        #[c_name = "record_with"]
        #[c_short = "record"]
        fn record(role: Role, content: Value, #[spread] details: ReplyDetails = {}) -> () {
            session.record_with(&role.0, content, details)?
        }

        /// Applies permission updates, such as a decision's suggestions, from the next call on.
        fn apply(updates: Vec<PermissionUpdate>) -> () { session.apply(&updates)? }

        /// Returns the session's state as versioned JSON. Pass that text as the option `state` to resume it.
        fn save() -> String { session.save()? }
    }
}

// Hosts pass the whole decision, and only the fields that identify the call are read.
#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
struct Decided(#[schemars(with = "Decision")] DecidedCall);

/// How a call that the host ran has ended.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CallEnding {
    /// What the tool returned.
    #[serde(default)]
    output: Value,
    /// Why the tool failed.
    error: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(inline, extend("enum" = ["user", "assistant"]))]
struct Role(String);
