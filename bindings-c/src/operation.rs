//! The two ways to drive whatever can wait: blocking, and `agentcore_operation`.

use std::ffi::{c_char, c_int};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use agentcore::{Error, ErrorKind, Operation, Yield};
use serde::Serialize;

use crate::bell::Bell;
use crate::cancel::Cancel;
use crate::handle::{self, held, lock};
use crate::status::{Failure, Result, Status, output};
use crate::text::{give, to_json};

/// `None` is a result of NULL.
pub type Work = Operation<Option<String>>;

pub fn as_json<T: Serialize + 'static>(work: Operation<T>) -> Result<Work> {
    Ok(work.map(|result| Some(to_json(&result))))
}

pub fn wait(work: Work, cancel: Option<&Cancel>) -> Result<Option<String>> {
    let result = match cancel {
        Some(cancel) => work.wait_unless(|| cancel.is_set()).ok_or(Failure::Cancelled)?,
        None => work.wait(),
    };
    Ok(result?)
}

/// # Safety
/// As for [`held`].
pub unsafe fn optional(cancel: *const Cancel) -> Option<Arc<Cancel>> {
    (!cancel.is_null()).then(|| held("cancel", cancel).ok())?
}

/// # Safety
/// As for [`held`] and [`output`].
pub unsafe fn block(cancel: *const Cancel, out: *mut *mut c_char, work: impl FnOnce() -> Result<Work>) -> Status {
    let cancel = optional(cancel);
    output(out, || wait(work()?, cancel.as_deref()).map(give))
}

/// # Safety
/// As for [`output`].
pub unsafe fn start(out: *mut *mut OperationHandle, work: impl FnOnce() -> Result<Work>) -> Status {
    output(out, || {
        let (bell, is_freed) = Default::default();
        Ok(handle::new(OperationHandle { work: Mutex::new(Some(work()?)), bell, is_freed }))
    })
}

/// A call in progress, for an event loop. It does nothing until it is stepped.
pub struct OperationHandle {
    /// Taken out during a step, so that no lock is held while the host's functions run.
    work: Mutex<Option<Work>>,
    bell: Arc<Bell>,
    is_freed: AtomicBool,
}

/// Goes as far as it can without waiting, and calls your functions on the way. AGENTCORE_PENDING means step again
/// when its descriptor is readable. Anything else is what the blocking call would have given, and is final.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_operation_step(operation: *mut OperationHandle, out: *mut *mut c_char) -> Status {
    output(out, || {
        let operation = held("operation", operation)?;
        let taken = lock(&operation.work).take();
        let mut work = taken.ok_or_else(|| Error::invalid_input("the operation is over, or is being stepped"))?;
        let is_freed = || operation.is_freed.load(Ordering::Acquire);
        operation.bell.silence();
        match work.step_unless(&operation.bell.clone().into(), is_freed) {
            Yield::Done(result) => Ok(give(result?)),
            Yield::Call(_) => unreachable!("C registers no foreign function"),
            Yield::Pending if is_freed() => Err(Failure::Cancelled),
            Yield::Pending => {
                *lock(&operation.work) = Some(work);
                Err(Failure::Pending)
            }
        }
    })
}

/// Gives a descriptor that is readable whenever a step is due. Poll it; do not read or close it. It stays the same
/// until the operation is freed. Ask only after AGENTCORE_PENDING, and a call that never waits will need none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_operation_fd(operation: *const OperationHandle, out: *mut c_int) -> Status {
    output(out, || {
        let descriptor = held("operation", operation)?.bell.descriptor();
        Ok(descriptor.map_err(|cause| Error::new(ErrorKind::Internal, format!("no descriptor: {cause}")))?)
    })
}

/// Cancels it if it is not over, which ends its hooks, and closes its descriptor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_operation_free(operation: *mut OperationHandle) {
    handle::free(operation, |operation| {
        operation.is_freed.store(true, Ordering::Release);
        operation.bell.close();
    });
}
