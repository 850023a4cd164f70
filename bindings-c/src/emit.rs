//! Events. When only callbacks match, a blocking call hands them the host's own JSON behind the common fields, and so
//! never builds or writes a tree of it.

use std::any::Any;
use std::ffi::{CString, c_char};
use std::fmt;
use std::sync::{LazyLock, Mutex};

use agentcore::{Event, HostFunction, Object, Outcome, Plan, Response};
use serde::Deserializer;
use serde::de::{Error as _, MapAccess, Visitor};
use serde_json::Value;

use crate::cancel::Cancel;
use crate::function::Function;
use crate::handle::lock;
use crate::operation::{OperationHandle, as_json, optional, start, wait};
use crate::readable::Readable;
use crate::session::{SessionHandle, core};
use crate::status::{Failure, Result, Status, output};
use crate::text::{Str, c_string, give, to_json};

/// The common fields as JSON without its closing brace, and the revision and event that it was made for.
#[derive(Default)]
pub struct Opening(Mutex<Option<(u64, Event, String)>>);

/// Checks that fields are an object that can follow the common ones, and finds the value of the event's matcher field.
struct Subject(Event);

impl<'de> Visitor<'de> for Subject {
    type Value = Option<&'de str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut fields: M) -> Result<Self::Value, M::Error> {
        let (mut subject, mut names) = (None, Vec::new());
        while let Some(name) = fields.next_key::<&str>()? {
            if agentcore::COMMON_FIELDS.contains(&name) {
                return Err(M::Error::custom("it replaces a common field"));
            } else if self.0.matcher_field() != Some(name) {
                names.extend(fields.next_value::<Option<Readable>>()?.map(|_| name));
            } else if subject.replace(fields.next_value()?).is_some() {
                return Err(M::Error::custom("it has two subjects"));
            } else {
                names.push(name);
            }
        }
        self.0.check_fields(names).map_err(M::Error::custom)?;
        Ok(subject)
    }
}

/// `None` for anything unusual, which the full path then mends or reports.
fn plain_subject(event: Event, fields: &str) -> Option<Option<&str>> {
    // A callback that searches the text must not miss a word for its being escaped.
    if fields.contains("\\u") || fields.contains("\\/") {
        return None;
    }
    let mut reader = serde_json::Deserializer::from_str(fields);
    let subject = reader.deserialize_map(Subject(event)).ok()?;
    reader.end().ok().map(|()| subject)
}

fn input(session: &SessionHandle, event: Event, fields: &str) -> Result<CString> {
    let revision = session.revision();
    let own = fields.trim_ascii_start()[1..].trim_ascii();
    let join = |opening: &str| {
        let mut input = String::with_capacity(opening.len() + own.len() + 2);
        input.extend([opening, if own == "}" { "" } else { "," }, own]);
        c_string(input)
    };
    if let Some((_, _, opening)) =
        lock(&session.opening.0).as_ref().filter(|kept| (kept.0, kept.1) == (revision, event))
    {
        return Ok(join(opening));
    }
    let mut opening = to_json(&session.common_fields(event)?);
    opening.pop();
    Ok(join(&lock(&session.opening.0).insert((revision, event, opening)).2))
}

fn own_function(callback: &HostFunction) -> &Function {
    let HostFunction::Suspending(function) = callback else { unreachable!("C registers no other kind") };
    (&**function as &dyn Any).downcast_ref().expect("C registers only its own functions")
}

fn follow(plan: &Plan, input: &CString, fields: &str, cancel: Option<&Cancel>) -> Result<Option<String>> {
    // Stays empty, and so is never allocated, for as long as all are silent.
    let mut responses = Vec::new();
    for (position, callback) in plan.callbacks().enumerate() {
        let response = own_function(callback).call_with(input);
        // Also after the last one, which may have seen the flag and left without an answer.
        if cancel.is_some_and(Cancel::is_set) {
            return Err(Failure::Cancelled);
        }
        if !responses.is_empty() || !matches!(response, Response::Now(Ok(Value::Null))) {
            responses.resize_with(position, || Response::Now(Ok(Value::Null)));
            responses.push(response);
        }
    }
    let parsed = || agentcore::parse_json::<Object>("fields", fields);
    if responses.is_empty() {
        static SILENCE: LazyLock<String> = LazyLock::new(|| to_json(&Outcome::default()));
        return Ok(Some(SILENCE.clone()));
    }
    if responses.iter().any(|response| !matches!(response, Response::Now(answer) if plan.can_fold(answer))) {
        let mut work = as_json(plan.suspend(parsed()?))?;
        responses.into_iter().enumerate().for_each(|(ticket, response)| work.respond(ticket, response));
        return wait(work, cancel);
    }
    let answers = responses
        .into_iter()
        .filter_map(|response| if let Response::Now(answer) = response { Some(answer) } else { None });
    Ok(Some(to_json(&plan.fold(answers, |name| parsed().ok()?.shift_remove(name)))))
}

fn emit(session: &SessionHandle, event: Event, fields: &str, cancel: Option<&Cancel>) -> Result<Option<String>> {
    if !cancel.is_some_and(Cancel::is_set)
        && let Some(subject) = plain_subject(event, fields)
        && let Some(plan) = session.plan(event, subject)?
    {
        return follow(&plan, &input(session, event, fields)?, fields, cancel);
    }
    wait(as_json(session.emit(event, agentcore::parse_json("fields", fields)?))?, cancel)
}

/// Fires an event with its own `fields`, and gives the outcome. The session adds the common ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_emit(
    session: *const SessionHandle,
    event: Str,
    fields: Str,
    cancel: *const Cancel,
    out: *mut *mut c_char,
) -> Status {
    let cancel = optional(cancel);
    output(out, || {
        let (event, fields) = (event.text("event")?.parse()?, fields.json_text("fields")?);
        emit(&*core(session)?, event, fields, cancel.as_deref()).map(give)
    })
}

/// The stepwise form of `agentcore_session_emit`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_session_emit_start(
    session: *const SessionHandle,
    event: Str,
    fields: Str,
    out: *mut *mut OperationHandle,
) -> Status {
    start(out, || as_json(core(session)?.emit(event.text("event")?.parse()?, fields.json("fields")?)))
}
