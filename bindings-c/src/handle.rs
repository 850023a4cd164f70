//! Handles are counted, and each call holds a count, so that a host's function may free the one that it was called by.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::status::{Result, guard, required};

pub fn new<T>(value: T) -> *mut T {
    Arc::into_raw(Arc::new(value)).cast_mut()
}

/// # Safety
/// `handle` is NULL, or comes from [`new`] and has not been freed.
pub unsafe fn held<T>(name: &str, handle: *const T) -> Result<Arc<T>> {
    required(name, (!handle.is_null()).then_some(()))?;
    Arc::increment_strong_count(handle);
    Ok(Arc::from_raw(handle))
}

/// # Safety
/// As for [`held`].
pub unsafe fn free<T>(handle: *mut T, end: impl FnOnce(&T)) {
    if !handle.is_null() {
        guard(|| {
            end(&Arc::from_raw(handle));
            Ok(())
        });
    }
}

/// No lock here guards data that a panic could leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
