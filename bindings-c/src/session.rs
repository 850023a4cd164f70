//! `agentcore_session`: its life, its functions and its state.

use std::ffi::c_void;
use std::ops::Deref;
use std::sync::Arc;

use agentcore::{CallbackId, Session};

use crate::emit::Opening;
use crate::function::{Function, HostFn, ReleaseFn, register};
use crate::handle::{self, held};
use crate::status::{Result, Status, guard, output};
use crate::text::Str;
use crate::workspace::WorkspaceHandle;

/// One conversation.
pub struct SessionHandle {
    core: Session,
    pub(crate) opening: Opening,
}

impl Deref for SessionHandle {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.core
    }
}

fn new(core: Session) -> Result<*mut SessionHandle> {
    Ok(handle::new(SessionHandle { core, opening: Opening::default() }))
}

/// # Safety
/// As for [`held`].
pub unsafe fn core(session: *const SessionHandle) -> Result<Arc<SessionHandle>> {
    held("session", session)
}

/// Starts a conversation, or resumes a saved one. It fires no event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_new(
    workspace: *const WorkspaceHandle,
    options: Str,
    out: *mut *mut SessionHandle,
) -> Status {
    output(out, || new(held("workspace", workspace)?.0.session(options.json("options")?)?))
}

/// Starts a subagent's session, which you free as any other. `options` may hold `id` and `skill`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_agent(
    session: *const SessionHandle,
    name: Str,
    options: Str,
    out: *mut *mut SessionHandle,
) -> Status {
    output(out, || new(core(session)?.agent(name.text("name")?, options.json("options")?)?))
}

/// Closes it, and releases its functions once no call needs them. If `agentcore_session_needs_end` is true, this first
/// fires SessionEnd and waits for the hooks. An event loop drives `agentcore_session_end_start` beforehand.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_free(session: *mut SessionHandle) {
    handle::free(session, |session| session.close());
}

/// Registers a callback for this session and its subagents. `options` may hold `matcher`, `timeout` and `on_failure`.
/// `id_out` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_on(
    session: *const SessionHandle,
    event: Str,
    options: Str,
    hook: HostFn,
    data: *mut c_void,
    release: ReleaseFn,
    id_out: *mut u64,
) -> Status {
    let hook = Function::adopt(hook, data, release);
    register((event, options, hook), id_out, |event, hook, options| Ok(core(session)?.on(event, hook, options)?))
}

/// Removes the callback that has this id, if there is one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_off(session: *const SessionHandle, id: u64) -> Status {
    guard(|| core(session).map(|session| session.off(CallbackId(id))))
}

/// Gives it a service of yours, in place of any that it had: "approve", "classify", "model", "run_tool", "run_shell",
/// "progress", "elicit", "open_url", "authenticate" or "secrets".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_serve(
    session: *const SessionHandle,
    service: Str,
    function: HostFn,
    data: *mut c_void,
    release: ReleaseFn,
) -> Status {
    let function = Function::adopt(function, data, release);
    guard(|| {
        core(session)?.serve(service.text("service")?.parse()?, function.required("function")?);
        Ok(())
    })
}
