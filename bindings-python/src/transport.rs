//! The native half of `agentcore.Transport`.

use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::convert::text;
use crate::operation::Operation;
use crate::raise;
use crate::results::Plain;

#[pyclass(frozen, module = "agentcore._native")]
pub struct Transport(pub agentcore::Transport);

#[pymethods]
impl Transport {
    fn send(&self, message: &Bound<'_, PyString>) -> PyResult<()> {
        self.0.send(text(message)?).map_err(raise)
    }

    fn receive(&self, py: Python<'_>) -> Operation {
        Operation::new(py, self.0.receive().map(Plain), None)
    }

    fn close(&self) {
        self.0.close();
    }
}
