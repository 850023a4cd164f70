//! Whoever waits for a request. Only through it is the host reached, so host code runs on the caller's thread.

use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use serde_json::{Value, json};

use crate::runtime::Waiter;
use crate::{Answer, Service};

/// The defaults are those of work that nobody waits for.
pub(crate) trait Caller: Sync {
    /// The session that a server's question may be put to.
    fn session(&self) -> Option<&str> {
        None
    }

    fn waiter(&self) -> Waiter {
        Waiter::default()
    }

    fn offers(&self, _service: Service) -> bool {
        false
    }

    fn ask(&self, _service: Service, _argument: Value) -> BoxFuture<'_, Answer> {
        ready(Ok(Value::Null)).boxed()
    }

    /// Takes the parameters of `elicitation/create`, and gives its result.
    fn elicit(&self, _question: Value) -> BoxFuture<'_, Value> {
        ready(declined()).boxed()
    }

    /// Takes the parameters of `notifications/progress`.
    fn progress(&self, _report: &Value) {}
}

pub(super) struct Nobody;

impl Caller for Nobody {}

pub(super) fn declined() -> Value {
    json!({"action": "decline"})
}
