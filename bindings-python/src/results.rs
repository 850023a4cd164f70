//! The results of every tool call. They stay in Rust, and a field is converted when it is read, so that no reader
//! can change them and a host that reads one field pays for one.

use std::any::Any;
use std::sync::Arc;

use agentcore::facade;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::convert::to_python;

macro_rules! lazy_record {
    ($name:ident { $($field:ident),* } $($record:ident: $class:ident)? $(; $($method:tt)*)?) => {
        #[pyclass(frozen, eq, module = "agentcore")]
        #[derive(PartialEq)]
        pub struct $name(pub Arc<agentcore::$name>);

        #[pymethods]
        impl $name {
            $(
                #[getter]
                fn $field<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
                    to_python(py, &self.0.$field)
                }
            )*

            $(
                #[getter]
                fn $record<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
                    Ok(Bound::new(py, $class(Arc::new(self.0.$record.clone())))?.into_any())
                }
            )?

            $($($method)*)?

            fn keys(&self) -> Vec<&'static str> {
                // Stops compiling when the core gains a field.
                let agentcore::$name { $($field: _,)* $($record: _)? } = &*self.0;
                vec![$(stringify!($field),)* $(stringify!($record))?]
            }

            fn __getitem__<'py>(&self, py: Python<'py>, key: &str) -> PyResult<Bound<'py, PyAny>> {
                match key {
                    $(stringify!($field) => self.$field(py),)*
                    $(stringify!($record) => self.$record(py),)?
                    _ => Err(pyo3::exceptions::PyKeyError::new_err(key.to_owned())),
                }
            }

            fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
                Ok(to_python(py, &self.0)?.repr()?.to_string())
            }
        }

        impl Output for agentcore::$name {
            fn into_python(self: Box<Self>, py: Python<'_>) -> PyResult<Py<PyAny>> {
                Ok(Py::new(py, $name(self.into()))?.into_any())
            }
        }
    };
}

lazy_record!(Decision {
    behavior,
    reason,
    reasons,
    tool,
    id,
    cwd,
    input,
    parts,
    context,
    messages,
    terminal_sequence,
    stopped,
    failures,
    suggestions,
    requested,
    trace
};
    /// An object is true by default, so `if session.authorize(...)` would run a denied call.
    fn __bool__(&self) -> PyResult<bool> {
        Err(pyo3::exceptions::PyTypeError::new_err(
            r#"a decision is neither true nor false; test decision.behavior == "allow""#,
        ))
    }
);
lazy_record!(Outcome { blocked, stopped, reason, context, messages, failures, permission, values });
lazy_record!(ToolResult { content, raw, error, replaced, invocation, context, messages, terminal_sequence, failures, stopped } decision: Decision);

/// A result that has a Python form.
pub trait Output: Send + 'static {
    fn into_python(self: Box<Self>, py: Python<'_>) -> PyResult<Py<PyAny>>;
}

impl<T: Output> Output for Option<T> {
    fn into_python(self: Box<Self>, py: Python<'_>) -> PyResult<Py<PyAny>> {
        self.map_or(Ok(py.None()), |own| Box::new(own).into_python(py))
    }
}

impl<T: Output> Output for Vec<T> {
    fn into_python(self: Box<Self>, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let items = self.into_iter().map(|own| Box::new(own).into_python(py));
        items.collect::<PyResult<Vec<_>>>()?.into_py_any(py)
    }
}

impl Output for agentcore::Step {
    fn into_python(mut self: Box<Self>, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let (pending, calls) = (std::mem::take(&mut self.pending), std::mem::take(&mut self.calls));
        let step = to_python(py, &self)?;
        step.setattr("pending", Box::new(pending).into_python(py)?)?;
        step.setattr("calls", Box::new(calls).into_python(py)?)?;
        Ok(step.unbind())
    }
}

/// A result of the facade's. It is converted whole, unless it is or holds a type that has a native class.
impl Output for Box<dyn facade::Output> {
    fn into_python(self: Box<Self>, py: Python<'_>) -> PyResult<Py<PyAny>> {
        use agentcore::{Decision, Outcome, Step, ToolResult};
        macro_rules! convert_natively {
            ($($type:ty),*) => {$(
                if (&**self as &dyn Any).is::<$type>() {
                    return (*self as Box<dyn Any>).downcast::<$type>().expect("its type was checked").into_python(py);
                }
            )*};
        }
        convert_natively!(Decision, Option<Decision>, Vec<Decision>, Outcome, ToolResult, Step);
        Ok(to_python(py, &self)?.unbind())
    }
}

/// A result that is converted whole.
pub struct Plain<T>(pub T);

impl<T: serde::Serialize + Send + 'static> Output for Plain<T> {
    fn into_python(self: Box<Self>, py: Python<'_>) -> PyResult<Py<PyAny>> {
        Ok(to_python(py, &self.0)?.unbind())
    }
}

/// The outcome of every event on which nothing had a word to say.
pub fn silence(py: Python<'_>) -> PyResult<Py<PyAny>> {
    static SILENCE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    Ok(SILENCE.get_or_try_init(py, || Box::<agentcore::Outcome>::default().into_python(py))?.clone_ref(py))
}
