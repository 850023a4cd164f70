//! The native half of `agentcore.Workspace`.

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use crate::convert::{read, to_python};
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

    fn inventory<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.core.inventory())
    }

    fn diagnostics(&self) -> Vec<String> {
        self.core.diagnostics().iter().map(ToString::to_string).collect()
    }

    fn review<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &py.detach(|| self.core.review()).map_err(raise)?)
    }

    fn reload(&self, py: Python<'_>, approved: Option<&str>) -> PyResult<()> {
        py.detach(|| approved.map_or_else(|| self.core.reload(), |digest| self.core.reload_approved(digest)))
            .map_err(raise)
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
