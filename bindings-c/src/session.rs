//! `agentcore_session`.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use agentcore::{CallbackId, Object, Result, Service, Session};
use serde::Deserialize;
use serde_json::Value;

use crate::function::{HostFn, ReleaseFn, adopt};
use crate::status::{Status, guard, output, required};
use crate::text::{Str, c_string, json_out};
use crate::workspace::WorkspaceHandle;

/// One conversation.
pub struct SessionHandle(Session);

pub fn core(session: Option<&SessionHandle>) -> Result<&Session> {
    Ok(&required("session", session)?.0)
}

/// Starts a conversation. `approve`, which may be NULL, gets each decision that needs the user's answer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_new(
    workspace: Option<&WorkspaceHandle>,
    options: Str,
    approve: HostFn,
    data: *mut c_void,
    release: ReleaseFn,
    out: Option<&mut MaybeUninit<*mut SessionHandle>>,
) -> Status {
    let approve = adopt(approve, data, release);
    output(out, || {
        let session = required("workspace", workspace)?.0.session(options.json("options")?)?;
        if let Some(approve) = approve {
            session.serve(Service::Approve, approve);
        }
        Ok(Box::into_raw(Box::new(SessionHandle(session))))
    })
}

/// Releases its functions. It fires no event. NULL is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_free(session: Option<Box<SessionHandle>>) {
    guard(|| {
        session.inspect(|session| session.0.close());
        Ok(())
    });
}

/// Registers a callback. `options` holds `event`, and may hold `matcher` and `on_failure`. `id_out` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_on(
    session: Option<&SessionHandle>,
    options: Str,
    hook: HostFn,
    data: *mut c_void,
    release: ReleaseFn,
    id_out: Option<&mut MaybeUninit<u64>>,
) -> Status {
    let hook = adopt(hook, data, release);
    output(id_out.or(Some(&mut MaybeUninit::uninit())), || {
        let mut options: Object = options.json("options")?;
        let event: String = agentcore::from_json("event", options.shift_remove("event").unwrap_or_default())?;
        Ok(core(session)?
            .on(event.parse()?, required("hook", hook)?, &agentcore::from_json("options", options.into())?)?
            .0)
    })
}

/// Gives the session a service of yours: "approve", "classify", "model", "run_tool", "run_shell", "progress",
/// "elicit", "open_url", "authenticate" or "secrets".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_serve(
    session: Option<&SessionHandle>,
    service: Str,
    function: HostFn,
    data: *mut c_void,
    release: ReleaseFn,
) -> Status {
    let function = adopt(function, data, release);
    guard(|| {
        core(session)?.serve(service.text("service")?.parse()?, required("function", function)?);
        Ok(())
    })
}

/// Removes the callback that has this id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_off(session: Option<&SessionHandle>, id: u64) -> Status {
    guard(|| core(session).map(|session| session.off(CallbackId(id))))
}

/// Fires an event with its own `fields`, and gives the outcome.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_emit(
    session: Option<&SessionHandle>,
    event: Str,
    fields: Str,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&core(session)?.emit(event.text("event")?.parse()?, fields.json("fields")?).wait()?))
}

/// Decides a call short of asking the user. `call` holds `tool` and `input`, and may hold `id`, `cwd` and `parts`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_authorize(
    session: Option<&SessionHandle>,
    call: Str,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&core(session)?.authorize(call.json("call")?).wait()?))
}

/// The same, running nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_explain(
    session: Option<&SessionHandle>,
    call: Str,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&core(session)?.explain(call.json("call")?)?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ran {
    #[serde(default)]
    output: Value,
    error: Option<String>,
}

/// Fires the after-hooks for a call that you ran, and gives the outcome. `result` holds `output` or `error`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_finish(
    session: Option<&SessionHandle>,
    decision: Str,
    result: Str,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || {
        let Ran { output, error } = result.json("result")?;
        json_out(&core(session)?.finish(decision.json("decision")?, error.map_or(Ok(output), Err)).wait()?)
    })
}

/// Decides a call, asks the user if need be, runs it and fires the after-hooks. `run` gets the input and replies
/// with the output; if it is NULL, the tool must be one of `agentcore_session_tools`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_call_tool(
    session: Option<&SessionHandle>,
    call: Str,
    run: HostFn,
    data: *mut c_void,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&core(session)?.call_tool(call.json("call")?, adopt(run, data, None)).wait()?))
}

/// `Skill` and every MCP tool, for the model. This starts the servers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_tools(
    session: Option<&SessionHandle>,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&core(session)?.tools().wait()?))
}

/// Gives `{"text": ..}`, with one line for each skill that the model may use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_skill_listing(
    session: Option<&SessionHandle>,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&serde_json::json!({"text": core(session)?.skill_listing()?})))
}

/// Renders a skill, and adds its grants and hooks to the session. `by` is "user", "model" or "host".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_invoke_skill(
    session: Option<&SessionHandle>,
    name: Str,
    args: Str,
    by: Str,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || {
        json_out(&core(session)?.invoke_skill(name.text("name")?, args.text("args")?, by.text("by")?.parse()?).wait()?)
    })
}

/// Gives `{"text": ..}`, with the same skills as the open format's `<available_skills>`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_skill_catalog(
    session: Option<&SessionHandle>,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&serde_json::json!({"text": core(session)?.skill_catalog()?})))
}

/// Every skill that can be invoked now, for a menu.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_skills(
    session: Option<&SessionHandle>,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&core(session)?.skills()?))
}

/// Says that the model has read or edited a file, and gives the skills that this brings to light.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_touch(
    session: Option<&SessionHandle>,
    path: Str,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&core(session)?.touch(path.text("path")?)?))
}

/// Starts a subagent's session, which you free as any other. `options` may hold `id` and `skill`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_agent(
    session: Option<&SessionHandle>,
    name: Str,
    options: Str,
    out: Option<&mut MaybeUninit<*mut SessionHandle>>,
) -> Status {
    output(out, || {
        let agent = core(session)?.agent(name.text("name")?, options.json("options")?)?;
        Ok(Box::into_raw(Box::new(SessionHandle(agent))))
    })
}

/// Takes what has happened between calls. If there is nothing yet, it waits for up to `seconds`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_notices(
    session: Option<&SessionHandle>,
    seconds: f64,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&core(session)?.notices(agentcore::seconds("seconds", seconds)?).wait()?))
}

/// Gives `{"text": ..}`, with shell code to run before each Bash command: what hooks have written to `CLAUDE_ENV_FILE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_env_script(
    session: Option<&SessionHandle>,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&serde_json::json!({"text": core(session)?.env_script()})))
}

/// Adds a message to the transcript that hooks read. `content` is JSON: a string, or a list of blocks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_record(session: Option<&SessionHandle>, role: Str, content: Str) -> Status {
    guard(|| core(session)?.record(role.text("role")?, content.json("content")?))
}

/// Applies a list of permission updates, such as a decision's suggestions, from the next call on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_apply(session: Option<&SessionHandle>, updates: Str) -> Status {
    guard(|| core(session)?.apply(&updates.json::<Vec<_>>("updates")?))
}

/// Its state, to pass as the option `state`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_save(
    session: Option<&SessionHandle>,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || Ok(c_string(core(session)?.save()?).into_raw()))
}
