//! Errors as codes, and the guard that every entry point runs in.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use agentcore::{Error, ErrorKind, Result};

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
    /// A skill or an update was refused.
    AgentcoreRefused = 4,
    /// A skill's inline shell failed.
    AgentcoreSkillFailed = 5,
    /// The workspace was freed.
    AgentcoreClosed = 6,
    /// The system refused a resource, or the library has a bug.
    AgentcoreInternal = 7,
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

/// The message of the last error on this thread, valid until the next one. Do not free it.
#[unsafe(no_mangle)]
pub extern "C" fn agentcore_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub fn guard(work: impl FnOnce() -> Result<()>) -> Status {
    // A panic reaches the host as a status. The hook is this library's own, not the process's.
    static SILENCED: Once = Once::new();
    SILENCED.call_once(|| panic::set_hook(Box::new(|_| {})));
    let Err(error) = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::of_panic(&*panic)))
    else {
        return Status::AgentcoreOk;
    };
    drop(LAST_ERROR.try_with(|message| message.replace(c_string(error.message))));
    error.kind.into()
}

pub fn required<T>(name: &str, pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| Error::invalid_input(format!("{name} is NULL")))
}

/// Does the work only if there is a place for its result.
pub fn output<T>(out: Option<&mut MaybeUninit<T>>, work: impl FnOnce() -> Result<T>) -> Status {
    guard(|| {
        required("the output pointer", out)?.write(work()?);
        Ok(())
    })
}
