//! `agentcore_workspace`.

use std::ffi::c_void;
use std::ops::Deref;

use agentcore::{CallbackId, Object, Workspace};

use crate::function::{Function, HostFn, ReleaseFn, register};
use crate::handle::{self, held};
use crate::operation::{OperationHandle, start};
use crate::status::{Status, guard, output};
use crate::text::Str;

/// What is on disk, loaded and frozen, and the MCP connections.
pub struct WorkspaceHandle(pub Workspace);

impl Deref for WorkspaceHandle {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        &self.0
    }
}

/// Loads every file. It runs nothing and connects to nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_new(options: Str, out: *mut *mut WorkspaceHandle) -> Status {
    output(out, || Ok(handle::new(WorkspaceHandle(Workspace::open(options.json("options")?)?))))
}

/// The same with the option `consent`. If the project has something new to approve, `consent` is called on this thread
/// with the review. It replies `true` or `false`, which is stored, or nothing to be asked again next time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_new_with_consent(
    options: Str,
    consent: HostFn,
    data: *mut c_void,
    release: ReleaseFn,
    out: *mut *mut WorkspaceHandle,
) -> Status {
    let consent = Function::adopt(consent, data, release);
    output(out, || {
        let (consent, parsed) = (consent.required("consent")?, options.json("options")?);
        // The core cannot tell a stated "untrusted" from its default.
        let workspace = match options.json::<Object>("options")?.contains_key("trust") {
            true => Workspace::open(parsed),
            false => Workspace::open_with_consent(parsed, &consent),
        };
        Ok(handle::new(WorkspaceHandle(workspace?)))
    })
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
