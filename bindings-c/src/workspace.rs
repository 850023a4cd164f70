//! `agentcore_workspace`.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use agentcore::Workspace;

use crate::status::{Status, guard, output, required};
use crate::text::{Str, json_out};

/// What is on disk, loaded and frozen, and the MCP connections.
pub struct WorkspaceHandle(pub Workspace);

/// Loads every file. It runs nothing and connects to nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_new(
    options: Str,
    out: Option<&mut MaybeUninit<*mut WorkspaceHandle>>,
) -> Status {
    output(out, || Ok(Box::into_raw(Box::new(WorkspaceHandle(Workspace::open(options.json("options")?)?)))))
}

/// Ends its servers and hooks, and waits for them. Its sessions then give AGENTCORE_CLOSED. NULL is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_free(workspace: Option<Box<WorkspaceHandle>>) {
    guard(|| workspace.map_or(Ok(()), |workspace| workspace.0.close().wait()));
}

/// What was loaded, and what was wrong with it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_inventory(
    workspace: Option<&WorkspaceHandle>,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&required("workspace", workspace)?.0.inventory()))
}

/// What trusting it would run and grant, with the digest to pass as `approved`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_review(
    workspace: Option<&WorkspaceHandle>,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&required("workspace", workspace)?.0.review()?))
}

/// Reads every file again. Sessions see the result at their next call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_reload(workspace: Option<&WorkspaceHandle>) -> Status {
    guard(|| required("workspace", workspace)?.0.reload())
}

/// The same, and from now on it is trusted by this digest. If the files do not match it, gives AGENTCORE_REFUSED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_reload_approved(
    workspace: Option<&WorkspaceHandle>,
    digest: Str,
) -> Status {
    guard(|| required("workspace", workspace)?.0.reload_approved(digest.text("digest")?))
}
