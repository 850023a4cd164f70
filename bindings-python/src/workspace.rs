//! The native half of `agentcore.Workspace`.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{PyTraverseError, PyVisit};

use crate::convert::read;
use crate::dispatch::Call;
use crate::functions::Functions;
use crate::operation::Operation;
use crate::raise;
use crate::results::Plain;
use crate::transport::Transport;

#[pyclass(frozen, module = "agentcore._native")]
pub struct Workspace {
    pub core: agentcore::Workspace,
    pub functions: Functions,
}

#[pymethods]
impl Workspace {
    #[new]
    fn new(py: Python<'_>, options: &Bound<'_, PyAny>) -> PyResult<Self> {
        let options = read("options", options)?;
        Ok(Self {
            core: py.detach(|| agentcore::Workspace::open(options)).map_err(raise)?,
            functions: Functions::new(py),
        })
    }

    #[pyo3(signature = (method, *arguments, run=None, keep=None))]
    fn _dispatch<'py>(
        &self,
        method: &str,
        arguments: &Bound<'py, PyTuple>,
        run: Option<Py<PyAny>>,
        keep: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Operation> {
        Call { method, arguments, run, keep }.dispatch(&self.core, &self.functions, None)
    }

    fn diagnostics(&self) -> Vec<String> {
        self.core.diagnostics().iter().map(ToString::to_string).collect()
    }

    fn _on(&self, event: &str, callback: &Bound<'_, PyAny>, options: &Bound<'_, PyAny>) -> PyResult<()> {
        self.functions
            .add_callback((event, callback, options), |event, function, options| self.core.on(event, function, options))
    }

    fn _off(&self, callback: &Bound<'_, PyAny>) -> PyResult<()> {
        self.functions.remove_callback(callback, |id| self.core.off(id))
    }

    fn serve_tools(
        &self,
        py: Python<'_>,
        server: &str,
        tools: Vec<(Bound<'_, PyAny>, Bound<'_, PyAny>)>,
    ) -> PyResult<()> {
        let (described, functions): (Vec<_>, Vec<_>) = tools.into_iter().unzip();
        let described = described.iter().map(|tool| read("a tool", tool)).collect::<PyResult<Vec<_>>>()?;
        self.functions.replace_group(py, server, &functions, |functions| {
            self.core.serve_tools(server, described.into_iter().zip(functions).collect())
        })
    }

    fn attach(&self, py: Python<'_>, server: &str) -> PyResult<Transport> {
        self.functions.replace_group(py, server, &[], |_| self.core.attach(server)).map(Transport)
    }

    fn close(&self, py: Python<'_>) -> Operation {
        let closing = self.core.close().map(Plain);
        self.functions.clear(py);
        Operation::new(py, closing, None)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.functions.traverse(&visit)
    }
}
