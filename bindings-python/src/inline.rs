//! `emit` when only Python callbacks match: they get the host's own objects, on the caller's thread.

use std::sync::{Mutex, PoisonError};

use agentcore::Event;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString};
use serde_json::Value;

use crate::convert::{to_json, to_object, to_python};
use crate::functions::{self, Reply};
use crate::operation::Operation;
use crate::raise;
use crate::results::{self, Output};
use crate::session::{self, Session};

pub enum Emitted {
    Done(Py<PyAny>),
    Started(Operation),
}

/// The common fields as a dict to copy, with the revision that they were made at.
#[derive(Default)]
pub struct CommonFields(Mutex<Option<(u64, Py<PyDict>)>>);

impl CommonFields {
    fn copy<'py>(&self, py: Python<'py>, session: &agentcore::Session, event: Event) -> PyResult<Bound<'py, PyDict>> {
        let (revision, slot) = (session.revision(), || self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let cached =
            slot().as_ref().filter(|(made_at, _)| *made_at == revision).map(|(_, fields)| fields.bind(py).clone());
        if let Some(fields) = cached {
            return fields.copy();
        }
        let fields = to_python(py, &session.common_fields(event).map_err(raise)?)?.cast_into::<PyDict>()?;
        *slot() = Some((revision, fields.clone().unbind()));
        fields.copy()
    }
}

/// Lends a key's text to the core without copying it.
struct FieldName<'py>(Bound<'py, PyString>);

impl AsRef<str> for FieldName<'_> {
    fn as_ref(&self) -> &str {
        self.0.to_str().unwrap_or_default()
    }
}

fn matcher_key(py: Python<'_>, event: Event) -> Option<&Py<PyString>> {
    static KEYS: PyOnceLock<Vec<Option<Py<PyString>>>> = PyOnceLock::new();
    let key = |event: &Event| event.matcher_field().map(|field| PyString::intern(py, field).unbind());
    KEYS.get_or_init(py, || Event::ALL.iter().map(key).collect())[event as usize].as_ref()
}

pub fn emit(
    this: &Bound<'_, Session>,
    name: &Bound<'_, PyString>,
    fields: Option<&Bound<'_, PyAny>>,
    may_suspend: bool,
) -> PyResult<Emitted> {
    let (py, session) = (this.py(), this.get());
    let event: Event = name.to_str()?.parse().map_err(raise)?;
    let fields = fields.cloned().unwrap_or_else(|| PyDict::new(py).into_any());
    let start = || {
        let fields = to_object("fields", &fields)?;
        Ok(Emitted::Started(session::operation(this, |session| session.emit(event, fields))))
    };
    let Ok(own) = fields.cast::<PyDict>() else { return start() };
    let names = own.iter().filter(|(_, value)| !value.is_none()).filter_map(|(name, _)| name.cast_into().ok());
    event.check_fields(names.map(FieldName)).map_err(raise)?;
    let subject = matcher_key(py, event).map(|key| own.get_item(key)).transpose()?.flatten();
    let subject =
        subject.as_ref().and_then(|subject| subject.cast::<PyString>().ok()).map(|subject| subject.to_string_lossy());
    let Some(plan) = session.core.plan(event, subject.as_deref()).map_err(raise)? else { return start() };

    let mut numbers = plan.functions().peekable();
    if numbers.peek().is_none() {
        return results::silence(py).map(Emitted::Done);
    }
    let input = session.common_fields.copy(py, &session.core, event)?;
    input.update(own.as_mapping())?;
    input.set_item(intern!(py, "hook_event_name"), name)?;
    // Stays empty, and so is never allocated, for as long as all are silent.
    let mut replies = Vec::new();
    for (position, number) in numbers.enumerate() {
        let reply = functions::invoke(session.function(py, number)?, &input, may_suspend)?;
        if !replies.is_empty() || !matches!(reply, Reply::Now(Ok(Value::Null))) {
            replies.resize_with(position, || Reply::Now(Ok(Value::Null)));
            replies.push(reply);
        }
    }
    if replies.is_empty() {
        return results::silence(py).map(Emitted::Done);
    }
    if replies.iter().any(|reply| !matches!(reply, Reply::Now(answer) if plan.can_fold(answer))) {
        let fields = to_object("fields", &fields)?;
        let mut operation = session::operation(this, |_| plan.suspend(fields));
        replies.into_iter().enumerate().try_for_each(|(ticket, reply)| operation.reply(ticket, reply))?;
        return Ok(Emitted::Started(operation));
    }
    let answers =
        replies.into_iter().filter_map(|reply| if let Reply::Now(answer) = reply { Some(answer) } else { None });
    let outcome = plan.fold(answers, |field| to_json(&own.get_item(field).ok()??).ok());
    Box::new(outcome).into_python(py).map(Emitted::Done)
}
