//! MCP servers: how they stand, and signing in.

use std::ffi::c_char;

use crate::cancel::Cancel;
use crate::operation::{OperationHandle, as_json, block, start};
use crate::session::{SessionHandle, core};
use crate::status::Status;
use crate::text::{Str, json_out};

/// How each MCP server stands. It starts none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_servers(session: *const SessionHandle, out: *mut *mut c_char) -> Status {
    json_out(out, || Ok(core(session)?.servers()?))
}

/// Connects every server that may start, and gives how they stand.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_connect_all(
    session: *const SessionHandle,
    cancel: *const Cancel,
    out: *mut *mut c_char,
) -> Status {
    block(cancel, out, || as_json(core(session)?.connect_all()))
}

/// The stepwise form of `agentcore_session_connect_all`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_connect_all_start(
    session: *const SessionHandle,
    out: *mut *mut OperationHandle,
) -> Status {
    start(out, || as_json(core(session)?.connect_all()))
}

/// Signs in to a server with OAuth, and gives how it stands. The service "open_url" gets the page to open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_login(
    session: *const SessionHandle,
    server: Str,
    cancel: *const Cancel,
    out: *mut *mut c_char,
) -> Status {
    block(cancel, out, || as_json(core(session)?.login(server.text("server")?)))
}

/// The stepwise form of `agentcore_session_login`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_login_start(
    session: *const SessionHandle,
    server: Str,
    out: *mut *mut OperationHandle,
) -> Status {
    start(out, || as_json(core(session)?.login(server.text("server")?)))
}

/// Forgets a server's tokens, and gives how it stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_logout(
    session: *const SessionHandle,
    server: Str,
    cancel: *const Cancel,
    out: *mut *mut c_char,
) -> Status {
    block(cancel, out, || as_json(core(session)?.logout(server.text("server")?)))
}

/// The stepwise form of `agentcore_session_logout`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_logout_start(
    session: *const SessionHandle,
    server: Str,
    out: *mut *mut OperationHandle,
) -> Status {
    start(out, || as_json(core(session)?.logout(server.text("server")?)))
}
