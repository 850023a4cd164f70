//! Hooks and servers run in sessions of their own, where Ctrl-C does not reach them, so it is passed on by cancelling.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use agentcore::{Error, ErrorKind, Operation, Result, Yield};

use crate::platform::INTERRUPTS;

/// Until something needs this, a signal simply ends the process.
static IS_INTERRUPTED: LazyLock<Result<Arc<AtomicBool>>> = LazyLock::new(|| {
    let flag = Arc::<AtomicBool>::default();
    for &signal in INTERRUPTS {
        signal_hook::flag::register(signal, flag.clone()).map_err(|error| Error::new(ErrorKind::Internal, error))?;
    }
    Ok(flag)
});

/// Fails once a signal has come.
pub fn go_on() -> Result<()> {
    match IS_INTERRUPTED.as_ref().map_err(Error::clone)?.load(Ordering::Relaxed) {
        true => Err(Error::new(ErrorKind::Closed, "interrupted")),
        false => Ok(()),
    }
}

/// Calls `tick` every so often while it waits.
pub fn wait<T: 'static>(mut operation: Operation<T>, tick: impl Fn()) -> Result<T> {
    loop {
        go_on()?;
        if let Yield::Done(result) = operation.step_within(Duration::from_millis(50)) {
            return result;
        }
        tick();
    }
}
