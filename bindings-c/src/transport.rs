//! MCP servers that the host supplies: as functions, or over its own transport.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use agentcore::{Argument, HostFunction, ServedTool, Suspending, Transport};
use serde_json::json;

use crate::cancel::Cancel;
use crate::function::{Function, HostFn, ReleaseFn};
use crate::handle::{self, held};
use crate::operation::{OperationHandle, block, start};
use crate::status::{Status, guard, output, required};
use crate::text::Str;
use crate::workspace::WorkspaceHandle;

/// The server's end of an MCP connection whose messages you carry.
pub struct TransportHandle(Transport);

fn served_by(run: Arc<Function>, tool: ServedTool) -> (ServedTool, HostFunction) {
    let name = tool.name.clone();
    let call = move |input: &Argument| run.call(&Argument::Json(json!({"tool": name, "input": input}).into()));
    (tool, HostFunction::Suspending(Arc::new(call)))
}

/// Gives a server of the type "sdk" its tools, a list of `{name, description, schema}`, in place of what it had. `run`
/// gets `{tool, input}`, and replies with the output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_workspace_serve_tools(
    workspace: *const WorkspaceHandle,
    server: Str,
    tools: Str,
    run: HostFn,
    data: *mut c_void,
    release: ReleaseFn,
) -> Status {
    let run = Function::adopt(run, data, release);
    guard(|| {
        let run = required("run", run.unless_null())?;
        let served = tools.json::<Vec<_>>("tools")?.into_iter().map(|tool| served_by(run.clone(), tool));
        Ok(held("workspace", workspace)?.0.serve_tools(server.text("server")?, served.collect())?)
    })
}

/// Has you carry the messages of a server of the type "sdk", for one connection.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_transport_new(
    workspace: *const WorkspaceHandle,
    server: Str,
    out: *mut *mut TransportHandle,
) -> Status {
    output(out, || Ok(handle::new(TransportHandle(held("workspace", workspace)?.0.attach(server.text("server")?)?))))
}

/// Hands over a message from the server, as JSON-RPC text. It does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_transport_send(transport: *const TransportHandle, message: Str) -> Status {
    guard(|| Ok(held("transport", transport)?.0.send(message.text("message")?)?))
}

/// Waits for the next message for the server. Gives NULL once the connection has ended.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_transport_receive(
    transport: *const TransportHandle,
    cancel: *const Cancel,
    out: *mut *mut c_char,
) -> Status {
    block(cancel, out, || Ok(held("transport", transport)?.0.receive()))
}

/// The stepwise form of `agentcore_transport_receive`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_transport_receive_start(
    transport: *const TransportHandle,
    out: *mut *mut OperationHandle,
) -> Status {
    start(out, || Ok(held("transport", transport)?.0.receive()))
}

/// Ends the connection, and with it a wait in `agentcore_transport_receive` and the calls in flight.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_transport_close(transport: *const TransportHandle) -> Status {
    guard(|| held("transport", transport).map(|transport| transport.0.close()))
}

/// Closes it too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_transport_free(transport: *mut TransportHandle) {
    handle::free(transport, |transport| transport.0.close());
}
