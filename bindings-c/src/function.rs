//! The host's functions.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use agentcore::{Argument, CallbackId, CallbackOptions, Event, HostFunction, Response, Suspending};

use crate::reply::Reply;
use crate::status::{Result, Status, guard, required};
use crate::text::{Str, c_string, to_json};

/// A function of yours. `argument` is JSON that ends in NUL, and is valid until the function returns.
pub type HostFn = Option<unsafe extern "C" fn(data: *mut c_void, argument: Str, reply: *mut Reply)>;

/// Frees the `data` of a function of yours.
pub type ReleaseFn = Option<unsafe extern "C" fn(data: *mut c_void)>;

pub struct Function {
    code: HostFn,
    data: *mut c_void,
    release: ReleaseFn,
}

// SAFETY: we only hand the pointer back, on whichever thread the host calls from. The header says so.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

impl Function {
    /// Call this before anything that can fail, so that `data` is released in every case.
    pub fn adopt(code: HostFn, data: *mut c_void, release: ReleaseFn) -> Self {
        Self { code, data, release }
    }

    pub fn unless_null(self) -> Option<Arc<Self>> {
        self.code.is_some().then(|| Arc::new(self))
    }

    pub fn required(self, name: &str) -> Result<HostFunction> {
        Ok(HostFunction::Suspending(required(name, self.unless_null())?))
    }

    pub fn call_with(&self, json: &CStr) -> Response {
        let mut reply = Reply::default();
        if let Some(code) = self.code {
            // SAFETY: the host gave this function for this pointer, and the text and the reply outlive the call.
            unsafe { code(self.data, Str { data: json.as_ptr(), len: json.count_bytes() }, &raw mut reply) };
        }
        reply.into_response()
    }
}

impl Suspending for Function {
    fn call(&self, argument: &Argument) -> Response {
        self.call_with(&c_string(to_json(argument)))
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: the host gave this function for this pointer, and nothing uses either after this.
            unsafe { release(self.data) }
        }
    }
}

/// What `on` is for a workspace and for a session alike.
///
/// # Safety
/// `id_out` is NULL, or can be written.
pub unsafe fn register(
    (event, options, hook): (Str, Str, Function),
    id_out: *mut u64,
    on: impl FnOnce(Event, HostFunction, &CallbackOptions) -> Result<CallbackId>,
) -> Status {
    guard(|| {
        let id = on(event.text("event")?.parse()?, hook.required("hook")?, &options.json("options")?)?;
        if !id_out.is_null() {
            id_out.write(id.0);
        }
        Ok(())
    })
}
