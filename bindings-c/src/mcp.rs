//! MCP servers: their states, signing in, and those that the host supplies.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;

use agentcore::{Argument, HostFunction, ServedTool, Transport};
use serde_json::json;

use crate::function::{HostFn, ReleaseFn, adopt};
use crate::session::{SessionHandle, core};
use crate::status::{Status, guard, output, required};
use crate::text::{Str, c_string, json_out};
use crate::workspace::WorkspaceHandle;

/// The server's end of an MCP connection whose messages you carry.
pub struct TransportHandle(Transport);

/// How each MCP server stands. It starts none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_servers(
    session: Option<&SessionHandle>,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&core(session)?.servers()?))
}

/// Connects every server that may start, and gives how they stand.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_connect_all(
    session: Option<&SessionHandle>,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&core(session)?.connect_all().wait()?))
}

/// Signs in to a server with OAuth, and gives how it stands. The service "open_url" gets the page to open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_login(
    session: Option<&SessionHandle>,
    server: Str,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&core(session)?.login(server.text("server")?).wait()?))
}

/// Forgets a server's tokens, and gives how it stands.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_logout(
    session: Option<&SessionHandle>,
    server: Str,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || json_out(&core(session)?.logout(server.text("server")?).wait()?))
}

/// Gives a server of the type "sdk" its tools, a list of `{name, description, schema}`. `run` gets `{tool, input}`, and
/// replies with the output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_serve_tools(
    workspace: Option<&WorkspaceHandle>,
    server: Str,
    tools: Str,
    run: HostFn,
    data: *mut c_void,
    release: ReleaseFn,
) -> Status {
    let run =
        adopt(run, data, release).and_then(|run| if let HostFunction::Native(run) = run { Some(run) } else { None });
    guard(|| {
        let run = required("run", run)?;
        let served = tools.json::<Vec<ServedTool>>("tools")?.into_iter().map(|tool| {
            let (run, name) = (run.clone(), tool.name.clone());
            (
                tool,
                HostFunction::new(move |input| run(&Argument::Json(Arc::new(json!({"tool": name, "input": input}))))),
            )
        });
        required("workspace", workspace)?.0.serve_tools(server.text("server")?, served.collect())
    })
}

/// Has you carry the messages of a server of the type "sdk", for one connection.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_transport_new(
    workspace: Option<&WorkspaceHandle>,
    server: Str,
    out: Option<&mut MaybeUninit<*mut TransportHandle>>,
) -> Status {
    output(out, || {
        let transport = required("workspace", workspace)?.0.attach(server.text("server")?)?;
        Ok(Box::into_raw(Box::new(TransportHandle(transport))))
    })
}

/// Hands over a message from the server, as JSON-RPC text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_transport_send(transport: Option<&TransportHandle>, message: Str) -> Status {
    guard(|| required("transport", transport)?.0.send(message.text("message")?))
}

/// Waits for the next message for the server. Gives NULL once the connection has ended.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_transport_receive(
    transport: Option<&TransportHandle>,
    out: Option<&mut MaybeUninit<*mut c_char>>,
) -> Status {
    output(out, || {
        let message = required("transport", transport)?.0.receive().wait()?;
        Ok(message.map_or(std::ptr::null_mut(), |message| c_string(message).into_raw()))
    })
}

/// Ends the connection, and with it a wait in `agentcore_transport_receive`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_transport_close(transport: Option<&TransportHandle>) -> Status {
    guard(|| required("transport", transport).map(|transport| transport.0.close()))
}

/// Closes it too. NULL is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_transport_free(transport: Option<Box<TransportHandle>>) {
    guard(|| {
        drop(transport);
        Ok(())
    });
}
