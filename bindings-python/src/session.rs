//! The native base of `agentcore.Session`. Only the methods that run on every tool call bypass the facade.

use std::path::PathBuf;

use agentcore::{DecidedCall, HostFunction, ToolCall};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use crate::convert::{read, text, to_json, to_object};
use crate::functions::{Functions, RUN};
use crate::inline::{self, CommonFields, Emitted};
use crate::operation::Operation;
use crate::results::Output;
use crate::workspace::Workspace;
use crate::{dispatch, raise};

#[pyclass(frozen, subclass, module = "agentcore._native")]
pub struct Session {
    pub core: agentcore::Session,
    pub common_fields: CommonFields,
    functions: Functions,
    workspace: Py<Workspace>,
    parent: Option<Py<Session>>,
}

#[derive(FromPyObject)]
enum Parent<'py> {
    Workspace(Bound<'py, Workspace>),
    /// With the subagent's name.
    Session(Bound<'py, Session>, String),
}

/// The tool, its input, the call's id, the directory and the parts.
type Call<'py> = (Bound<'py, PyString>, Bound<'py, PyAny>, Option<String>, Option<PathBuf>, Option<Bound<'py, PyAny>>);

fn tool_call((tool, input, id, cwd, parts): Call<'_>) -> PyResult<ToolCall> {
    let parts = parts.map(|parts| read("parts", &parts)).transpose()?.unwrap_or_default();
    Ok(ToolCall { tool: text(&tool)?, input: to_object("input", &input)?, id, cwd, parts, approved: false })
}

pub fn operation<T: Output>(
    this: &Bound<'_, Session>,
    start: impl FnOnce(&agentcore::Session) -> agentcore::Operation<T>,
) -> Operation {
    Operation::new(this.py(), start(&this.get().core), Some(this.clone().unbind()))
}

impl Session {
    pub fn function<'py>(&self, py: Python<'py>, number: u32) -> PyResult<Option<Bound<'py, PyAny>>> {
        match (self.functions.get(py, number)?, &self.parent) {
            (Some(own), _) => Ok(Some(own)),
            (None, Some(parent)) => parent.get().function(py, number),
            (None, None) => self.workspace.get().functions.get(py, number),
        }
    }
}

#[pymethods]
impl Session {
    #[new]
    fn new(parent: Parent<'_>, options: &Bound<'_, PyAny>, services: &Bound<'_, PyDict>) -> PyResult<Self> {
        let (core, workspace, parent) = match parent {
            Parent::Workspace(workspace) => {
                (workspace.get().core.session(read("options", options)?), workspace.unbind(), None)
            }
            Parent::Session(parent, name) => {
                let workspace = parent.get().workspace.clone_ref(options.py());
                (parent.get().core.agent(&name, read("options", options)?), workspace, Some(parent.unbind()))
            }
        };
        let (core, functions) = (core.map_err(raise)?, Functions::new(options.py()));
        for (service, function) in services {
            core.serve(read("service", &service)?, functions.add(&function)?);
        }
        Ok(Self { core, common_fields: CommonFields::default(), functions, workspace, parent })
    }

    #[pyo3(signature = (method, *arguments, run=None, keep=None))]
    fn _dispatch<'py>(
        this: &Bound<'py, Self>,
        method: &str,
        arguments: &Bound<'py, PyTuple>,
        run: Option<Py<PyAny>>,
        keep: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Operation> {
        let (call, session) = (dispatch::Call { method, arguments, run, keep }, this.get());
        call.dispatch(&session.core, &session.functions, Some(this.clone().unbind()))
    }

    /// Fires an event. `fields` are its own; the session adds the common ones.
    #[pyo3(signature = (event, fields=None))]
    fn emit(
        this: &Bound<'_, Self>,
        event: &Bound<'_, PyString>,
        fields: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Py<PyAny>> {
        match inline::emit(this, event, fields, false)? {
            Emitted::Done(outcome) => Ok(outcome),
            Emitted::Started(mut operation) => operation.wait(this.py()),
        }
    }

    /// The outcome itself if nothing has to be waited for.
    fn _emit(
        this: &Bound<'_, Self>,
        event: &Bound<'_, PyString>,
        fields: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Py<PyAny>> {
        match inline::emit(this, event, fields, true)? {
            Emitted::Done(outcome) => Ok(outcome),
            Emitted::Started(operation) => Ok(Py::new(this.py(), operation)?.into_any()),
        }
    }

    fn _authorize(this: &Bound<'_, Self>, call: Call<'_>) -> PyResult<Operation> {
        let call = tool_call(call)?;
        Ok(operation(this, |session| session.authorize(call)))
    }

    fn _call_tool(
        this: &Bound<'_, Self>,
        call: Call<'_>,
        run: Option<Py<PyAny>>,
        approved: bool,
    ) -> PyResult<Operation> {
        let (call, function) =
            (ToolCall { approved, ..tool_call(call)? }, run.is_some().then_some(HostFunction::Foreign(RUN)));
        Ok(operation(this, |session| session.call_tool(call, function)).with_run(run))
    }

    fn _finish(
        this: &Bound<'_, Self>,
        decision: &Bound<'_, PyAny>,
        output: &Bound<'_, PyAny>,
        error: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Operation> {
        let call: DecidedCall = decision
            .cast::<crate::results::Decision>()
            .map_or_else(|_| read("decision", decision), |own| Ok((&*own.get().0).into()))?;
        let result = if let Some(error) = error { Err(text(&error.str()?)?) } else { Ok(to_json(output)?) };
        Ok(operation(this, |session| session.finish(call, result)))
    }

    fn _close(&self, py: Python<'_>) {
        self.core.close();
        self.functions.clear(py);
    }

    fn _on(&self, event: &str, callback: &Bound<'_, PyAny>, options: &Bound<'_, PyAny>) -> PyResult<()> {
        self.functions
            .add_callback((event, callback, options), |event, function, options| self.core.on(event, function, options))
    }

    fn _off(&self, callback: &Bound<'_, PyAny>) -> PyResult<()> {
        self.functions.remove_callback(callback, |id| self.core.off(id))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.workspace)?;
        visit.call(&self.parent)?;
        self.functions.traverse(&visit)
    }
}
