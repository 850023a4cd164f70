//! Python values to JSON, and results to Python.

use agentcore::{Error, JSON_DEPTH, Object};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};
use pythonize::{PythonizeNamedMappingType, PythonizeTypes};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::raise;

/// Half of a surrogate pair becomes U+FFFD.
pub fn text(string: &Bound<'_, PyString>) -> PyResult<String> {
    string.to_str().map(str::to_owned).or_else(|_| {
        let bytes = string.call_method1("encode", ("utf-16-le", "surrogatepass"))?.cast_into::<PyBytes>()?;
        let units: Vec<_> = bytes.as_bytes().as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
        Ok(String::from_utf16_lossy(&units))
    })
}

fn invalid(message: impl std::fmt::Display) -> PyErr {
    raise(Error::invalid_input(message))
}

fn value(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    if depth > JSON_DEPTH {
        return Err(invalid(format!("the value is nested more than {JSON_DEPTH} deep; does it hold itself?")));
    }
    let member = |key: Bound<'_, PyAny>, item: Bound<'_, PyAny>| {
        let key = key.cast::<PyString>().map_err(|_| invalid(format!("a key of {} is not text", key.get_type())))?;
        Ok((text(key)?, value(&item, depth + 1)?))
    };
    if let Ok(string) = object.cast::<PyString>() {
        text(string).map(Value::String)
    } else if let Ok(dict) = object.cast::<PyDict>() {
        // A value's own methods, or another thread meanwhile, may change it, and pyo3 would panic at the next item.
        dict.copy()?.iter().map(|(key, item)| member(key, item)).collect()
    } else if object.is_none() {
        Ok(Value::Null)
    } else if let Ok(flag) = object.cast::<PyBool>() {
        Ok(flag.is_true().into())
    } else if object.is_instance_of::<PyInt>() {
        let number = object.extract::<i64>().map(Value::from).or_else(|_| object.extract::<u64>().map(Value::from));
        number.map_err(|_| invalid("an integer does not fit in 64 bits"))
    } else if let Ok(float) = object.cast::<PyFloat>() {
        serde_json::Number::from_f64(float.value())
            .map(Value::Number)
            .ok_or_else(|| invalid(format!("{} is not a JSON number", float.value())))
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        object.try_iter()?.map(|item| value(&item?, depth + 1)).collect()
    } else if object.hasattr("keys")? {
        object
            .call_method0("keys")?
            .try_iter()?
            .map(|key| key.and_then(|key| member(key.clone(), object.get_item(key)?)))
            .collect()
    } else if object.hasattr("__fspath__")? {
        text(object.call_method0("__fspath__")?.cast()?).map(Value::String)
    } else {
        Err(invalid(format!("a {} is not JSON", object.get_type().name()?)))
    }
}

pub fn to_json(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    value(object, 0)
}

pub fn to_object(what: &str, object: &Bound<'_, PyAny>) -> PyResult<Object> {
    if let Value::Object(object) = to_json(object)? {
        Ok(object)
    } else {
        Err(invalid(format!("{what} must be a dict")))
    }
}

pub fn read<T: DeserializeOwned>(what: &str, object: &Bound<'_, PyAny>) -> PyResult<T> {
    agentcore::from_json(what, to_json(object)?).map_err(raise)
}

/// Makes each Rust struct an instance of the generated class of the same name.
struct Records;

impl PythonizeTypes for Records {
    type Map = PyDict;
    type NamedMap = Self;
    type List = PyList;
}

impl PythonizeNamedMappingType for Records {
    type Builder<'py> = Bound<'py, PyAny>;

    fn builder<'py>(py: Python<'py>, _: usize, name: &'static str) -> PyResult<Self::Builder<'py>> {
        static TYPES: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
        TYPES.get_or_try_init(py, || py.import("agentcore._types").map(Bound::unbind))?.bind(py).getattr(name)?.call0()
    }

    fn push_field<'py>(
        record: &mut Self::Builder<'py>,
        name: Bound<'py, PyString>,
        value: Bound<'py, PyAny>,
    ) -> PyResult<()> {
        record.setattr(name, value)
    }

    fn finish<'py>(record: Self::Builder<'py>) -> PyResult<Bound<'py, PyMapping>> {
        Ok(crate::finalizing::as_mapping(record))
    }
}

pub fn to_python<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize::pythonize_custom::<Records, _>(py, value)?)
}
