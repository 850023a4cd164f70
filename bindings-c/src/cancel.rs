//! `agentcore_cancel`.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::handle;

/// A flag that ends the blocking calls that were given it. They give AGENTCORE_CANCELLED, and their hooks are ended.
#[derive(Default)]
pub struct Cancel(AtomicBool);

impl Cancel {
    pub(crate) fn is_set(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }
}

/// Gives a flag that is not set.
#[unsafe(no_mangle)]
pub extern "C" fn agentcore_cancel_new() -> *mut Cancel {
    handle::new(Cancel::default())
}

/// Cancels its calls within about 20 ms, and any later ones until it is reset. A signal handler may call this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_cancel_set(cancel: *mut Cancel) {
    cancel.as_ref().inspect(|cancel| cancel.0.store(true, Ordering::Release));
}

/// Makes it ready for new calls. Do this once those that it cancelled have returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_cancel_reset(cancel: *mut Cancel) {
    cancel.as_ref().inspect(|cancel| cancel.0.store(false, Ordering::Release));
}

/// Calls that hold it go on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_cancel_free(cancel: *mut Cancel) {
    handle::free(cancel, |_| {});
}
