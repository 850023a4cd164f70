//! An operation that JavaScript drives from the event loop.

use std::task::Waker;

use agentcore::{Answer, HostCall, Yield};
use napi::bindgen_prelude::Either;
use napi_derive::napi;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::doorbell::Doorbell;
use crate::long_texts::LongTexts;
use crate::{Result, guard, stringify, throw};

/// What a JavaScript function returned or threw.
#[derive(Deserialize)]
pub struct Reply {
    #[serde(default)]
    value: Value,
    error: Option<String>,
}

/// Text that cannot be read is the function's failure, not the caller's.
pub fn answer(reply: &str) -> Answer {
    let Reply { value, error } = agentcore::parse_json("its answer", reply).map_err(|error| error.message)?;
    error.map_or(Ok(value), Err)
}

#[napi]
pub struct Operation {
    /// It gives the JSON of its last step.
    work: agentcore::Operation<(String, Vec<String>)>,
    /// The step that `begin` met.
    first_step: Option<String>,
    long_texts: Vec<String>,
    waker: Waker,
}

#[derive(Serialize)]
struct Done<T> {
    result: T,
    /// Where the long texts belong.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    paths: Vec<Value>,
}

impl<T: Serialize + 'static> From<agentcore::Operation<T>> for Operation {
    fn from(work: agentcore::Operation<T>) -> Self {
        Self::new(work, |_, _| {})
    }
}

impl Operation {
    pub(crate) fn new<T: Serialize + 'static>(work: agentcore::Operation<T>, take: fn(&mut LongTexts, &mut T)) -> Self {
        let work = work.map(move |mut result| {
            let mut long = LongTexts::default();
            take(&mut long, &mut result);
            (stringify(&Done { result, paths: long.paths }), long.texts)
        });
        Self { work, first_step: None, long_texts: Vec::new(), waker: Waker::noop().clone() }
    }

    /// With whether it is the last.
    fn next_step(&mut self) -> Result<(Option<String>, bool)> {
        Ok(match self.work.step(&self.waker) {
            Yield::Call(HostCall { ticket, function, argument }) => (
                Some(format!(r#"{{"ticket":{ticket},"function":{function},"argument":{}}}"#, stringify(&argument))),
                false,
            ),
            Yield::Pending => (None, false),
            Yield::Done(result) => {
                let json;
                (json, self.long_texts) = result.map_err(throw)?;
                (Some(json), true)
            }
        })
    }

    /// Only the last step if there is nothing to wait for. Making the JavaScript object costs as much as a decision.
    pub(crate) fn begin(mut self) -> Result<Begun> {
        Ok(match self.next_step()? {
            (Some(json), true) if self.long_texts.is_empty() => Either::A(json),
            (first_step, _) => Either::B(Self { first_step, ..self }),
        })
    }
}

pub type Begun = Either<String, Operation>;

#[napi]
impl Operation {
    /// JSON of `{result, paths}` or `{ticket, function, argument}`, or null while it waits.
    #[napi]
    pub fn step(&mut self) -> Result<Option<String>> {
        if self.first_step.is_some() {
            return Ok(self.first_step.take());
        }
        guard(|| Ok(self.next_step()?.0))
    }

    /// One for each of the last step's `paths`.
    #[napi(catch_unwind)]
    pub fn long_texts(&mut self) -> Vec<String> {
        std::mem::take(&mut self.long_texts)
    }

    /// From the next `step` on, the doorbell gives `number` whenever another is due.
    #[napi(catch_unwind)]
    pub fn watch(&mut self, doorbell: &Doorbell, number: u32) {
        self.waker = doorbell.waker(number);
    }

    #[napi(catch_unwind)]
    pub fn answer(&mut self, ticket: u32, reply: String) {
        self.work.answer(ticket as usize, answer(&reply));
    }

    /// Cancels whatever still runs.
    #[napi(catch_unwind)]
    pub fn end(&mut self) {
        self.work.cancel();
    }
}
