//! Errors as codes, and the guard that every entry point runs in.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use agentcore::{Error, ErrorKind};

use crate::text::c_string;

/// Whether a call could be served.
#[repr(C)]
#[derive(Clone, Copy)]
#[expect(clippy::enum_variant_names, reason = "C has one namespace")]
pub enum Status {
    AgentcoreOk = 0,
    /// An argument is NULL, not UTF-8, not JSON, or not what the call takes.
    AgentcoreInvalidInput = 1,
    /// A settings file that has to be read or written cannot be.
    AgentcoreInvalidSettings = 2,
    AgentcoreUnknownSkill = 3,
    /// A skill, an update or a sign-in was refused.
    AgentcoreRefused = 4,
    /// A skill's inline shell failed.
    AgentcoreSkillFailed = 5,
    /// The workspace, session or transport was closed.
    AgentcoreClosed = 6,
    /// The system refused a resource, or the library has a bug.
    AgentcoreInternal = 7,
    /// You cancelled the call.
    AgentcoreCancelled = 8,
    /// Only from `agentcore_operation_step`: there is no result yet.
    AgentcorePending = 9,
}

/// The name of a status as other languages spell it, such as "invalid_input", or "unknown". Do not free it.
#[unsafe(no_mangle)]
pub extern "C" fn agentcore_status_name(status: c_int) -> *const c_char {
    let names = [
        c"ok",
        c"invalid_input",
        c"invalid_settings",
        c"unknown_skill",
        c"refused",
        c"skill_failed",
        c"closed",
        c"internal",
        c"cancelled",
        c"pending",
    ];
    usize::try_from(status).ok().and_then(|status| names.get(status)).unwrap_or(&c"unknown").as_ptr()
}

/// Why a call has no result.
pub enum Failure {
    Error(Error),
    Cancelled,
    Pending,
}

pub type Result<T, E = Failure> = std::result::Result<T, E>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<ErrorKind> for Status {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::InvalidInput => Self::AgentcoreInvalidInput,
            ErrorKind::InvalidSettings => Self::AgentcoreInvalidSettings,
            ErrorKind::UnknownSkill => Self::AgentcoreUnknownSkill,
            ErrorKind::Refused => Self::AgentcoreRefused,
            ErrorKind::SkillFailed => Self::AgentcoreSkillFailed,
            ErrorKind::Closed => Self::AgentcoreClosed,
            ErrorKind::Internal => Self::AgentcoreInternal,
        }
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The message of the last error on this thread, valid until the next one. It is never NULL. Do not free it.
#[unsafe(no_mangle)]
pub extern "C" fn agentcore_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub fn guard(work: impl FnOnce() -> Result<()>) -> Status {
    // A panic reaches the host as a status. The hook is this library's own, except in the fuzzer, which links it.
    static SILENCED: Once = Once::new();
    if !cfg!(fuzzing) {
        SILENCED.call_once(|| panic::set_hook(Box::new(|_| {})));
    }
    let ended = panic::catch_unwind(AssertUnwindSafe(work));
    let (status, message) = match ended.unwrap_or_else(|panic| Err(Error::of_panic(&*panic).into())) {
        Ok(()) => return Status::AgentcoreOk,
        Err(Failure::Pending) => return Status::AgentcorePending,
        Err(Failure::Cancelled) => (Status::AgentcoreCancelled, "the call was cancelled".into()),
        Err(Failure::Error(error)) => (error.kind.into(), error.message),
    };
    drop(LAST_ERROR.try_with(|last| last.replace(c_string(message))));
    status
}

pub fn required<T>(name: &str, pointer: Option<T>) -> Result<T, Error> {
    pointer.ok_or_else(|| Error::invalid_input(format!("{name} is NULL")))
}

/// Does the work only if there is a place for its result.
///
/// # Safety
/// `out` is NULL, or can be written.
pub unsafe fn output<T>(out: *mut T, work: impl FnOnce() -> Result<T>) -> Status {
    guard(|| {
        required("the output pointer", (!out.is_null()).then_some(()))?;
        out.write(work()?);
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_leaves_the_output_alone() {
        let mut out = 7;
        // SAFETY: `out` can be written, and the message is read before the next error.
        let (status, message) =
            unsafe { (output(&raw mut out, || panic!("oh")), CStr::from_ptr(agentcore_last_error())) };
        assert_eq!((status as u8, message, out), (Status::AgentcoreInternal as u8, c"a bug in agentcore: oh", 7));
    }
}
