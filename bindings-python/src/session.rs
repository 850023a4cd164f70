//! The native base of `agentcore.Session`. A method with a leading underscore gives an operation for a driver.

use std::path::PathBuf;

use agentcore::{DecidedCall, HostFunction, ToolCall};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use pyo3::{PyTraverseError, PyVisit};

use crate::convert::{read, text, to_json, to_object, to_python};
use crate::functions::{Functions, RUN};
use crate::inline::{self, CommonFields, Emitted};
use crate::operation::Operation;
use crate::raise;
use crate::results::{Output, Plain};
use crate::workspace::Workspace;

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

    /// Only a subagent has one.
    #[getter]
    fn agent_id(&self) -> Option<&str> {
        self.core.agent_id()
    }

    #[getter]
    fn id(&self) -> &str {
        self.core.id()
    }

    /// The permission mode in force.
    #[getter]
    fn mode(&self) -> PyResult<String> {
        Ok(self.core.mode().map_err(raise)?.to_string())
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

    fn _explain(&self, py: Python<'_>, call: Call<'_>) -> PyResult<Py<PyAny>> {
        let call = tool_call(call)?;
        Box::new(py.detach(|| self.core.explain(call)).map_err(raise)?).into_python(py)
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

    fn _tools(this: &Bound<'_, Self>) -> Operation {
        operation(this, |session| session.tools().map(Plain))
    }

    fn servers<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.core.servers().map_err(raise)?)
    }

    fn _connect_all(this: &Bound<'_, Self>) -> Operation {
        operation(this, |session| session.connect_all().map(Plain))
    }

    fn _login(this: &Bound<'_, Self>, server: &str) -> Operation {
        operation(this, |session| session.login(server).map(Plain))
    }

    fn _logout(this: &Bound<'_, Self>, server: &str) -> Operation {
        operation(this, |session| session.logout(server).map(Plain))
    }

    fn _invoke_skill(
        this: &Bound<'_, Self>,
        name: &Bound<'_, PyString>,
        args: &Bound<'_, PyString>,
        by: &str,
    ) -> PyResult<Operation> {
        let (name, args, by) = (text(name)?, text(args)?, by.parse().map_err(raise)?);
        Ok(operation(this, |session| session.invoke_skill(&name, &args, by).map(Plain)))
    }

    /// One line for each skill that the model may use, or nothing if there is none.
    fn skill_listing(&self) -> PyResult<String> {
        self.core.skill_listing().map_err(raise)
    }

    /// The same skills as the open format's `<available_skills>`, with each one's file.
    fn skill_catalog(&self) -> PyResult<String> {
        self.core.skill_catalog().map_err(raise)
    }

    /// Every skill that can be invoked now, for a menu.
    fn skills<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.core.skills().map_err(raise)?)
    }

    /// Says that the model has read or edited a file, and gives the skills that this brings to light.
    fn touch<'py>(&self, py: Python<'py>, path: PathBuf) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &py.detach(|| self.core.touch(path)).map_err(raise)?)
    }

    /// Shell code to run before each Bash command: the settings' `env`, and what hooks have set.
    fn env_script(&self) -> String {
        self.core.env_script()
    }

    /// Adds a message to the transcript that hooks read.
    fn record(&self, role: &str, content: &Bound<'_, PyAny>) -> PyResult<()> {
        self.core.record(role, to_json(content)?).map_err(raise)
    }

    fn _notices(this: &Bound<'_, Self>, wait: f64) -> PyResult<Operation> {
        let patience = agentcore::seconds("wait", wait).map_err(raise)?;
        Ok(operation(this, |session| session.notices(patience).map(Plain)))
    }

    /// Applies permission updates, such as a decision's suggestions, from the next call on.
    fn apply(&self, updates: &Bound<'_, PyAny>) -> PyResult<()> {
        let parsed: Vec<_> = read("updates", updates)?;
        updates.py().detach(|| self.core.apply(&parsed)).map_err(raise)
    }

    /// Its state as versioned JSON, for `Workspace.session(state=)`.
    fn save(&self) -> PyResult<String> {
        self.core.save().map_err(raise)
    }

    /// Lets go of its callbacks, and refuses further calls. It fires no event.
    fn close(&self, py: Python<'_>) {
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
