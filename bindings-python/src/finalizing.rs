//! Calls a host function in a way that survives interpreter exit.
//!
//! Before 3.14, CPython ends a daemon thread that wakes during exit with `pthread_exit`. That unwinds the stack, which
//! aborts the process when it meets our frames. So the thread is parked for good instead, as 3.14 itself does.
#![expect(unsafe_code, reason = "pyo3 declares the call as one that cannot unwind")]

use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::types::PyMapping;

unsafe extern "C-unwind" {
    fn PyObject_CallFunctionObjArgs(callable: *mut PyObject, ...) -> *mut PyObject;
}

struct ParkOnUnwind;

impl Drop for ParkOnUnwind {
    fn drop(&mut self) {
        loop {
            std::thread::park();
        }
    }
}

pub fn call<'py>(function: &Bound<'py, PyAny>, argument: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let guard = ParkOnUnwind;
    // SAFETY: both objects are alive and this thread is attached. The list ends in NULL, and the result is a new
    // reference, or NULL with an exception set.
    unsafe {
        let result =
            PyObject_CallFunctionObjArgs(function.as_ptr(), argument.as_ptr(), std::ptr::null_mut::<PyObject>());
        std::mem::forget(guard);
        Bound::from_owned_ptr_or_err(function.py(), result)
    }
}

/// For a record of ours. A checked cast would run `Mapping`'s Python code, outside `call`.
pub fn as_mapping(record: Bound<'_, PyAny>) -> Bound<'_, PyMapping> {
    // SAFETY: every method of `PyMapping` goes through the abstract object protocol, which checks the type itself.
    unsafe { record.cast_into_unchecked() }
}
