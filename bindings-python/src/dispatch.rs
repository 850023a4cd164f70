//! Passes the generated methods' calls to the core's facade.

use agentcore::HostFunction;
use agentcore::facade::{Input, Request, Target};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyTuple};

use crate::convert::to_json;
use crate::functions::{Functions, RUN};
use crate::operation::Operation;
use crate::raise;
use crate::session::Session;

/// A call as Python made it.
pub struct Call<'a, 'py> {
    pub method: &'a str,
    pub arguments: &'a Bound<'py, PyTuple>,
    /// A function that is needed until the operation ends.
    pub run: Option<Py<PyAny>>,
    /// A function that is needed until the target is closed.
    pub keep: Option<Bound<'py, PyAny>>,
}

fn input(argument: Bound<'_, PyAny>) -> PyResult<Input<'static>> {
    argument.cast::<PyFloat>().map_or_else(|_| to_json(&argument).map(Input::Value), |number| Ok(number.value().into()))
}

impl Call<'_, '_> {
    /// `functions` belong to `target`. `session` finds the callbacks and services that the operation calls.
    pub fn dispatch(
        self,
        target: &(impl Target + Sync),
        functions: &Functions,
        session: Option<Py<Session>>,
    ) -> PyResult<Operation> {
        let (py, method) = (self.arguments.py(), self.method);
        let arguments = self.arguments.iter().map(input).collect::<PyResult<_>>()?;
        let start = |function| py.detach(|| target.dispatch(Request { method, arguments, function }));
        let work = match &self.keep {
            Some(function) => functions.keep(function, |function| start(Some(function)))?,
            None => start(self.run.is_some().then_some(HostFunction::Foreign(RUN))).map_err(raise)?,
        };
        Ok(Operation::new(py, work, session).with_run(self.run))
    }
}
