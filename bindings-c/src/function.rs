//! The host's functions, and how they answer.

use std::ffi::c_void;
use std::sync::Arc;

use agentcore::{Answer, Argument, HostFunction, Result};
use serde_json::Value;

use crate::status::{Status, guard, required};
use crate::text::{Str, to_json};

/// Takes the answer of a function of yours. It is valid until that returns; left alone, the answer is nothing.
pub struct Reply(Answer);

/// `argument` is JSON, and ends in NUL: an event, a decision to approve, or a tool's input.
pub type HostFn = Option<unsafe extern "C" fn(data: *mut c_void, argument: Str, reply: *mut Reply)>;

pub type ReleaseFn = Option<unsafe extern "C" fn(data: *mut c_void)>;

struct UserData {
    pointer: *mut c_void,
    release: ReleaseFn,
}

// SAFETY: we only hand the pointer back, on whichever thread the host calls from. The header says so.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

impl Drop for UserData {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: the host gave this function for this pointer, and nothing uses either after this.
            unsafe { release(self.pointer) }
        }
    }
}

/// Call this before anything that can fail, so that `data` is released in every case.
pub fn adopt(function: HostFn, pointer: *mut c_void, release: ReleaseFn) -> Option<HostFunction> {
    let data = UserData { pointer, release };
    let function = function?;
    Some(HostFunction::Native(Arc::new(move |argument: &Argument| {
        let (data, json) = (&data, to_json(argument).map_err(|error| error.message)?);
        let mut reply = Reply(Ok(Value::Null));
        // SAFETY: the host gave this function for this pointer, and the text and the reply outlive the call.
        unsafe { function(data.pointer, Str { data: json.as_ptr(), len: json.count_bytes() }, &mut reply) };
        reply.0
    })))
}

/// An answer that cannot be read becomes a failure, so that it does not pass for silence.
fn set(reply: Option<&mut Reply>, answer: impl FnOnce() -> Result<Answer>) -> Status {
    guard(|| {
        let (reply, answer) = (required("reply", reply)?, answer());
        reply.0 = answer.clone().unwrap_or_else(|error| Err(error.message));
        answer.map(drop)
    })
}

/// Answers with JSON: a hook's output, `true` or `false` for a prompt, or a tool's output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_reply_json(reply: Option<&mut Reply>, json: Str) -> Status {
    set(reply, || json.json("the reply").map(Ok))
}

/// Answers that the call may run. Deny and ask rules still apply to a callback's allow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_reply_allow(reply: Option<&mut Reply>) -> Status {
    set(reply, || Ok(Ok(agentcore::allow())))
}

/// Answers that the user must be asked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_reply_ask(reply: Option<&mut Reply>, reason: Str) -> Status {
    set(reply, || Ok(Ok(agentcore::ask(reason.text("reason")?))))
}

/// Refuses the call, or blocks the event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_reply_deny(reply: Option<&mut Reply>, reason: Str) -> Status {
    set(reply, || Ok(Ok(agentcore::deny(reason.text("reason")?))))
}

/// Reports that the function failed, as an exception would in another language.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_reply_fail(reply: Option<&mut Reply>, message: Str) -> Status {
    set(reply, || Ok(Err(message.text("message")?.to_owned())))
}
