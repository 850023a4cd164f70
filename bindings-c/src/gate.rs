//! Tool calls: deciding them, running them, and the hooks after them.

use std::ffi::{c_char, c_void};

use agentcore::{HostFunction, Session};
use serde::Deserialize;
use serde_json::Value;

use crate::cancel::Cancel;
use crate::function::{Function, HostFn, ReleaseFn};
use crate::operation::{OperationHandle, Work, as_json, block, start};
use crate::session::{SessionHandle, core};
use crate::status::{Result, Status};
use crate::text::{Str, json_out};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ran {
    #[serde(default)]
    output: Value,
    error: Option<String>,
}

fn finish(session: &Session, decision: &Str, result: &Str) -> Result<Work> {
    let Ran { output, error } = result.json("result")?;
    as_json(session.finish(decision.json("decision")?, error.map_or(Ok(output), Err)))
}

fn call_tool(session: &Session, call: &Str, run: Function) -> Result<Work> {
    as_json(session.call_tool(call.json("call")?, run.unless_null().map(|run| HostFunction::Suspending(run))))
}

/// Decides a call short of asking the user. `call` holds `tool` and `input`, and may hold `id`, `cwd` and `parts`.
/// Only if the `behavior` of the decision is "allow", run its `input`, which is what was judged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_authorize(
    session: *const SessionHandle,
    call: Str,
    cancel: *const Cancel,
    out: *mut *mut c_char,
) -> Status {
    block(cancel, out, || as_json(core(session)?.authorize(call.json("call")?)))
}

/// The stepwise form of `agentcore_session_authorize`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_authorize_start(
    session: *const SessionHandle,
    call: Str,
    out: *mut *mut OperationHandle,
) -> Status {
    start(out, || as_json(core(session)?.authorize(call.json("call")?)))
}

/// Decides a call by the rules alone, and lists the hooks that would run. It runs nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_explain(
    session: *const SessionHandle,
    call: Str,
    out: *mut *mut c_char,
) -> Status {
    json_out(out, || Ok(core(session)?.explain(call.json("call")?)?))
}

/// Fires the after-hooks for a call that you ran, and gives the outcome. `decision` is what authorizing it gave, and
/// `result` holds `output` or `error`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_finish(
    session: *const SessionHandle,
    decision: Str,
    result: Str,
    cancel: *const Cancel,
    out: *mut *mut c_char,
) -> Status {
    block(cancel, out, || finish(&*core(session)?, &decision, &result))
}

/// The stepwise form of `agentcore_session_finish`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_finish_start(
    session: *const SessionHandle,
    decision: Str,
    result: Str,
    out: *mut *mut OperationHandle,
) -> Status {
    start(out, || finish(&*core(session)?, &decision, &result))
}

/// Decides a call, asks through "approve" if need be, runs it and fires the after-hooks. `call` may also hold
/// `approved`. `run` gets the input and replies with the output; if it is NULL, the tool must be one of
/// `agentcore_session_tools`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_call_tool(
    session: *const SessionHandle,
    call: Str,
    run: HostFn,
    data: *mut c_void,
    release: ReleaseFn,
    cancel: *const Cancel,
    out: *mut *mut c_char,
) -> Status {
    let run = Function::adopt(run, data, release);
    block(cancel, out, || call_tool(&*core(session)?, &call, run))
}

/// The stepwise form of `agentcore_session_call_tool`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_call_tool_start(
    session: *const SessionHandle,
    call: Str,
    run: HostFn,
    data: *mut c_void,
    release: ReleaseFn,
    out: *mut *mut OperationHandle,
) -> Status {
    let run = Function::adopt(run, data, release);
    start(out, || call_tool(&*core(session)?, &call, run))
}

/// `Skill` and every MCP tool, for the model. This starts the servers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_tools(
    session: *const SessionHandle,
    cancel: *const Cancel,
    out: *mut *mut c_char,
) -> Status {
    block(cancel, out, || as_json(core(session)?.tools()))
}

/// The stepwise form of `agentcore_session_tools`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_tools_start(
    session: *const SessionHandle,
    out: *mut *mut OperationHandle,
) -> Status {
    start(out, || as_json(core(session)?.tools()))
}
