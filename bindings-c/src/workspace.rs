//! `agentcore_workspace`.

use std::ffi::{c_char, c_void};

use agentcore::{CallbackId, Workspace};

use crate::function::{Function, HostFn, ReleaseFn, register};
use crate::handle::{self, held};
use crate::operation::{OperationHandle, start};
use crate::status::{Status, guard, output};
use crate::text::{Str, json_out};

/// What is on disk, loaded and frozen, and the MCP connections.
pub struct WorkspaceHandle(pub Workspace);

/// Loads every file. It runs nothing and connects to nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_new(options: Str, out: *mut *mut WorkspaceHandle) -> Status {
    output(out, || Ok(handle::new(WorkspaceHandle(Workspace::open(options.json("options")?)?))))
}

/// Ends its servers and hooks, and waits for them. Its sessions then give AGENTCORE_CLOSED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_free(workspace: *mut WorkspaceHandle) {
    handle::free(workspace, |workspace| drop(workspace.0.close().wait()));
}

/// Closes it, so that `agentcore_workspace_free` has nothing to wait for once the operation is over. Its result is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_close_start(
    workspace: *const WorkspaceHandle,
    out: *mut *mut OperationHandle,
) -> Status {
    start(out, || Ok(held("workspace", workspace)?.0.close().map(|()| None)))
}

/// What was loaded, and what was wrong with it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_inventory(
    workspace: *const WorkspaceHandle,
    out: *mut *mut c_char,
) -> Status {
    json_out(out, || Ok(held("workspace", workspace)?.0.inventory()))
}

/// What trusting it would run and grant, with the digest to pass as `approved`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_review(
    workspace: *const WorkspaceHandle,
    out: *mut *mut c_char,
) -> Status {
    json_out(out, || Ok(held("workspace", workspace)?.0.review()?))
}

/// Reads every file again. Sessions see the result at their next call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_reload(workspace: *const WorkspaceHandle) -> Status {
    guard(|| Ok(held("workspace", workspace)?.0.reload()?))
}

/// The same, and from now on it is trusted by this digest. If the files do not match it, gives AGENTCORE_REFUSED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_reload_approved(workspace: *const WorkspaceHandle, digest: Str) -> Status {
    guard(|| Ok(held("workspace", workspace)?.0.reload_approved(digest.text("digest")?)?))
}

/// Registers a callback for all of its sessions. `options` may hold `matcher`, `timeout` and `on_failure`.
/// `id_out` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_on(
    workspace: *const WorkspaceHandle,
    event: Str,
    options: Str,
    hook: HostFn,
    data: *mut c_void,
    release: ReleaseFn,
    id_out: *mut u64,
) -> Status {
    let hook = Function::adopt(hook, data, release);
    register((event, options, hook), id_out, |event, hook, options| {
        Ok(held("workspace", workspace)?.0.on(event, hook, options)?)
    })
}

/// Removes the callback that has this id, if there is one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_off(workspace: *const WorkspaceHandle, id: u64) -> Status {
    guard(|| held("workspace", workspace).map(|workspace| workspace.0.off(CallbackId(id))))
}
