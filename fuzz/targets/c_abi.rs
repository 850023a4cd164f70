//! Calls of the C entry points on one session. Each line is a letter for the function, and its texts between tabs.
#![no_main]

extern crate agentcore_c;

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicIsize, Ordering};

use agentcore_fuzz::{may_leave, root};
use serde_json::{Value, json};

const INTERNAL: c_int = 7;
const PENDING: c_int = 9;

#[repr(C)]
#[derive(Clone, Copy)]
struct Text(*const u8, usize);
type Handle = *mut c_void;
type Out = *mut *mut c_char;
type Function = unsafe extern "C" fn(Handle, Text, Handle);
type Release = unsafe extern "C" fn(Handle);

unsafe extern "C" {
    fn agentcore_workspace_new(options: Text, out: *mut Handle) -> c_int;
    fn agentcore_workspace_free(workspace: Handle);
    fn agentcore_session_new(workspace: Handle, options: Text, out: *mut Handle) -> c_int;
    fn agentcore_session_agent(session: Handle, name: Text, options: Text, out: *mut Handle) -> c_int;
    fn agentcore_session_free(session: Handle);
    fn agentcore_session_on(own: Handle, _: Text, _: Text, _: Function, _: Handle, _: Release, _: *mut u64) -> c_int;
    fn agentcore_session_serve(session: Handle, service: Text, _: Function, data: Handle, _: Release) -> c_int;
    fn agentcore_session_call_tool(
        own: Handle,
        _: Text,
        _: Function,
        _: Handle,
        _: Release,
        _: Handle,
        _: Out,
    ) -> c_int;
    fn agentcore_session_emit(session: Handle, event: Text, fields: Text, cancel: Handle, out: Out) -> c_int;
    fn agentcore_session_authorize_start(session: Handle, call: Text, out: *mut Handle) -> c_int;
    fn agentcore_session_explain(session: Handle, call: Text, out: Out) -> c_int;
    fn agentcore_session_finish(session: Handle, decision: Text, result: Text, cancel: Handle, out: Out) -> c_int;
    fn agentcore_session_invoke_skill(own: Handle, name: Text, args: Text, by: Text, cancel: Handle, out: Out)
    -> c_int;
    fn agentcore_session_apply(session: Handle, updates: Text) -> c_int;
    fn agentcore_session_record(session: Handle, role: Text, content: Text) -> c_int;
    fn agentcore_session_touch(session: Handle, path: Text, out: Out) -> c_int;
    fn agentcore_session_save(session: Handle, out: Out) -> c_int;
    fn agentcore_operation_step(operation: Handle, out: Out) -> c_int;
    fn agentcore_operation_free(operation: Handle);
    fn agentcore_reply_json(reply: Handle, json: Text) -> c_int;
    fn agentcore_string_free(text: *mut c_char);
    fn agentcore_last_error() -> *const c_char;
}

static UNRELEASED: AtomicIsize = AtomicIsize::new(0);

fn text(bytes: &[u8]) -> Text {
    Text(if bytes.is_empty() { null() } else { bytes.as_ptr() }, bytes.len())
}

/// The data of a function that answers with these bytes.
fn answering(bytes: &[u8]) -> Handle {
    UNRELEASED.fetch_add(1, Ordering::Relaxed);
    Box::into_raw(Box::new(bytes.to_vec())).cast()
}

unsafe extern "C" fn answer(data: Handle, _: Text, reply: Handle) {
    unsafe { agentcore_reply_json(reply, text(&*data.cast::<Vec<u8>>())) };
}

unsafe extern "C" fn release(data: Handle) {
    UNRELEASED.fetch_sub(1, Ordering::Relaxed);
    drop(unsafe { Box::from_raw(data.cast::<Vec<u8>>()) });
}

/// A new session joins `sessions`, whose last one is used.
unsafe fn perform(workspace: Handle, sessions: &mut Vec<Handle>, function: u8, arguments: &[u8]) {
    let mut pieces = arguments.split(|&byte| byte == b'\t');
    let [first, second, third] = [(); 3].map(|()| pieces.next().unwrap_or_default());
    let (own, [a, b, c]) = (sessions.last().copied().unwrap_or(null_mut()), [first, second, third].map(text));
    let (mut out, mut made, none) = (null_mut(), null_mut(), null_mut());
    unsafe {
        let status = match function {
            // These options name where files are written.
            b'n' if !first.contains(&b'\\') && !first.windows(4).any(|key| key == b"_dir" || key == b"path") => {
                agentcore_session_new(workspace, a, &mut made)
            }
            b'g' => agentcore_session_agent(own, a, b, &mut made),
            b'o' => agentcore_session_on(own, a, b, answer, answering(third), release, null_mut()),
            b'v' => agentcore_session_serve(own, a, answer, answering(second), release),
            b'c' => agentcore_session_call_tool(own, a, answer, answering(second), release, none, &mut out),
            b'e' => agentcore_session_emit(own, a, b, none, &mut out),
            b'x' => agentcore_session_explain(own, a, &mut out),
            b'f' => agentcore_session_finish(own, a, b, none, &mut out),
            b'k' => agentcore_session_invoke_skill(own, a, b, c, none, &mut out),
            b'p' => agentcore_session_apply(own, a),
            b'r' => agentcore_session_record(own, a, b),
            b't' => agentcore_session_touch(own, a, &mut out),
            b's' => agentcore_session_save(own, &mut out),
            b'a' => {
                let mut operation = null_mut();
                let started = agentcore_session_authorize_start(own, a, &mut operation);
                let status = if started == 0 { agentcore_operation_step(operation, &mut out) } else { started };
                agentcore_operation_free(operation);
                status
            }
            _ => return agentcore_session_free(sessions.pop().unwrap_or(null_mut())),
        };
        if status != 0 && status != PENDING {
            let message = CStr::from_ptr(agentcore_last_error()).to_str().unwrap();
            assert!(status != INTERNAL && !message.is_empty() && out.is_null() && made.is_null(), "{message}");
        }
        if !out.is_null() {
            let result = serde_json::from_slice::<Value>(CStr::from_ptr(out).to_bytes());
            assert!(
                result.map_or_else(|error| error.to_string().contains("recursion limit"), |_| true),
                "it is not JSON"
            );
            agentcore_string_free(out);
        }
    }
    sessions.extend((!made.is_null()).then_some(made));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if may_leave(&String::from_utf8_lossy(input)) {
        return;
    }
    let [cwd, home, managed] = ["project", "home", "managed"].map(|name| root().join(name));
    let skills = json!({"bundled": [{"name": "s", "text": "---\nallowed-tools: Bash\n---\n$0"}]});
    let options = json!({"cwd": cwd, "home": home, "managed_dir": managed, "sources": [], "skills": skills});
    let (mut workspace, mut sessions) = (null_mut(), Vec::new());
    unsafe {
        assert_eq!(agentcore_workspace_new(text(options.to_string().as_bytes()), &mut workspace), 0);
        perform(workspace, &mut sessions, b'n', b"");
        for (&function, arguments) in input.split(|&byte| byte == b'\n').filter_map(<[u8]>::split_first) {
            perform(workspace, &mut sessions, function, arguments);
        }
        agentcore_workspace_free(workspace);
        sessions.into_iter().for_each(|session| agentcore_session_free(session));
    }
    assert_eq!(UNRELEASED.load(Ordering::Relaxed), 0, "a function is not released exactly once");
});
