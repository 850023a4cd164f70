//! The host's functions. They live in dicts, where the collector can see them; the core knows only their numbers.

use std::sync::atomic::{AtomicU32, Ordering};

use agentcore::{Answer, CallbackId, CallbackOptions, Event, HostFunction};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{PyTraverseError, PyVisit, intern};
use serde_json::Value;

use crate::convert::{read, to_json};
use crate::raise;

/// The `run` of one tool call, which its operation holds.
pub const RUN: u32 = 0;

pub struct Functions {
    by_number: Py<PyDict>,
    /// For each number that is a callback, its id in the core.
    ids: Py<PyDict>,
    /// For each MCP server, the numbers of its tools.
    groups: Py<PyDict>,
}

impl Functions {
    pub fn new(py: Python<'_>) -> Self {
        Self { by_number: PyDict::new(py).unbind(), ids: PyDict::new(py).unbind(), groups: PyDict::new(py).unbind() }
    }

    fn reserve() -> u32 {
        static NEXT: AtomicU32 = AtomicU32::new(RUN + 1);
        NEXT.fetch_add(1, Ordering::Relaxed)
    }

    fn insert(&self, number: u32, function: &Bound<'_, PyAny>) -> PyResult<HostFunction> {
        if !function.is_callable() {
            return Err(raise(agentcore::Error::invalid_input(format!("{} is not callable", function.repr()?))));
        }
        self.by_number.bind(function.py()).set_item(number, function)?;
        Ok(HostFunction::Foreign(number))
    }

    pub fn add(&self, function: &Bound<'_, PyAny>) -> PyResult<HostFunction> {
        self.insert(Self::reserve(), function)
    }

    /// Keeps `function` only if the core takes it.
    pub fn keep<T>(
        &self,
        function: &Bound<'_, PyAny>,
        register: impl FnOnce(HostFunction) -> agentcore::Result<T>,
    ) -> PyResult<T> {
        let number = Self::reserve();
        register(self.insert(number, function)?)
            .or_else(|error| self.by_number.bind(function.py()).del_item(number).and(Err(raise(error))))
    }

    pub fn add_callback(
        &self,
        (event, callback, options): (&str, &Bound<'_, PyAny>, &Bound<'_, PyAny>),
        register: impl FnOnce(Event, HostFunction, &CallbackOptions) -> agentcore::Result<CallbackId>,
    ) -> PyResult<()> {
        let (py, event, options, number) =
            (callback.py(), event.parse().map_err(raise)?, read("options", options)?, Self::reserve());
        match register(event, self.insert(number, callback)?, &options) {
            Ok(id) => self.ids.bind(py).set_item(number, id.0),
            Err(error) => self.by_number.bind(py).del_item(number).and(Err(raise(error))),
        }
    }

    /// Keeps `functions` in place of the group's earlier ones, if the core takes them.
    pub fn replace_group<T>(
        &self,
        py: Python<'_>,
        group: &str,
        functions: &[Bound<'_, PyAny>],
        register: impl FnOnce(Vec<HostFunction>) -> agentcore::Result<T>,
    ) -> PyResult<T> {
        let mut numbers: Vec<_> = functions.iter().map(|_| Self::reserve()).collect();
        let added = numbers.iter().zip(functions).map(|(number, function)| self.insert(*number, function));
        let registered = added.collect::<PyResult<_>>().and_then(|functions| register(functions).map_err(raise));
        if registered.is_ok() {
            let earlier = self.groups.bind(py).get_item(group)?.map_or(Ok(Vec::new()), |earlier| earlier.extract())?;
            self.groups.bind(py).set_item(group, std::mem::replace(&mut numbers, earlier))?;
        }
        numbers.iter().for_each(|number| drop(self.by_number.bind(py).del_item(number)));
        registered
    }

    /// By equality, since each look-up of a method makes a new object.
    pub fn remove_callback(&self, callback: &Bound<'_, PyAny>, unregister: impl Fn(CallbackId)) -> PyResult<()> {
        let (by_number, ids) = (self.by_number.bind(callback.py()), self.ids.bind(callback.py()));
        for (number, id) in ids.copy()? {
            if by_number.as_any().get_item(&number)?.eq(callback)? {
                unregister(CallbackId(id.extract()?));
                ids.del_item(&number).and(by_number.del_item(&number))?;
            }
        }
        Ok(())
    }

    pub fn get<'py>(&self, py: Python<'py>, number: u32) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.by_number.bind(py).get_item(number)
    }

    pub fn clear(&self, py: Python<'_>) {
        self.ids.bind(py).clear();
        self.by_number.bind(py).clear();
    }

    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.by_number)
    }
}

pub enum Reply<'py> {
    Now(Answer),
    Later(Bound<'py, PyAny>),
}

/// An `Exception` is the function's own failure. Anything else, such as Ctrl-C, is the host's and passes through.
pub fn answer_of(py: Python<'_>, returned: PyResult<Bound<'_, PyAny>>) -> PyResult<Answer> {
    match returned.and_then(|value| to_json(&value)) {
        Err(error) if error.is_instance_of::<PyException>(py) => {
            let answer = Err(error.to_string());
            crate::finalizing::call(
                &py.import("agentcore._log")?.getattr("raised")?,
                &error.into_pyobject(py)?.into_any(),
            )?;
            Ok(answer)
        }
        other => other.map(Ok),
    }
}

pub fn invoke<'py>(
    function: Option<Bound<'py, PyAny>>,
    argument: &Bound<'py, PyAny>,
    may_suspend: bool,
) -> PyResult<Reply<'py>> {
    let py = argument.py();
    let Some(function) = function else {
        return Ok(Reply::Now(Err("an error: it was removed before its turn".into())));
    };
    match crate::finalizing::call(&function, argument) {
        Ok(value) if value.is_none() => Ok(Reply::Now(Ok(Value::Null))),
        Ok(value) if !value.is_instance_of::<PyDict>() && value.hasattr(intern!(py, "__await__"))? => {
            if may_suspend {
                return Ok(Reply::Later(value));
            }
            // Closed, so that Python does not warn of a coroutine that was never awaited.
            drop(value.call_method0("close"));
            Ok(Reply::Now(Err("an error: it is async, so it needs the method's async twin, such as aauthorize".into())))
        }
        returned => answer_of(py, returned).map(Reply::Now),
    }
}
