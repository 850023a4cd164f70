//! Wakes an event loop from another thread, without entering Python. One serves all of a loop's operations, since
//! making and registering a socket costs more than a small MCP call.

use std::ffi::c_int;
use std::io::{Read, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Wake, Waker};

use agentcore::{WakeSocket, wake_descriptor, wake_sockets};
use pyo3::prelude::*;

/// It owns both ends, so a late wake-up cannot raise SIGPIPE.
struct Wire {
    reader: WakeSocket,
    writer: WakeSocket,
    rung: Mutex<Vec<u64>>,
}

struct Button(Arc<Wire>, u64);

impl Wake for Button {
    fn wake(self: Arc<Self>) {
        let mut rung = self.0.rung.lock().unwrap_or_else(PoisonError::into_inner);
        rung.push(self.1);
        let is_first = rung.len() == 1;
        drop(rung);
        if is_first {
            drop((&self.0.writer).write(&[0]));
        }
    }
}

#[pyclass(frozen, module = "agentcore._native")]
pub struct Doorbell(Arc<Wire>);

impl Doorbell {
    pub fn waker(&self, number: u64) -> Waker {
        Arc::new(Button(self.0.clone(), number)).into()
    }
}

#[pymethods]
impl Doorbell {
    #[new]
    fn new() -> PyResult<Self> {
        let (reader, writer) = wake_sockets()?;
        reader.set_nonblocking(true).and(writer.set_nonblocking(true))?;
        Ok(Self(Arc::new(Wire { reader, writer, rung: Mutex::default() })))
    }

    /// Becomes readable when `take` has something.
    fn fileno(&self) -> c_int {
        wake_descriptor(&self.0.reader)
    }

    /// The numbers of the operations that should be advanced.
    fn take(&self) -> Vec<u64> {
        drop((&self.0.reader).read(&mut [0; 64]));
        std::mem::take(&mut self.0.rung.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
