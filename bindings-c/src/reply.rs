//! `agentcore_reply`: how the host's functions answer, at once or later.

use agentcore::{Answer, Error, Response};
use futures::FutureExt;
use futures::channel::oneshot::{self, Receiver, Sender};
use serde_json::Value;

use crate::status::{Status, guard, output, required};
use crate::text::Str;

#[derive(Default)]
enum Route {
    #[default]
    Returned,
    /// The function's own reply, once it has been deferred.
    Awaited(Receiver<Answer>),
    /// What the host holds in its place.
    Deferred(Sender<Answer>),
}

/// Takes the answer of a function of yours, and is valid until that returns. The last answer counts. Left alone, it is
/// nothing: a callback has no opinion, and a prompt denies.
#[derive(Default)]
pub struct Reply {
    answer: Option<Answer>,
    route: Route,
}

impl Reply {
    pub(crate) fn into_response(self) -> Response {
        match (self.route, self.answer) {
            (Route::Awaited(later), None) => {
                Response::Later(later.map(|sent| sent.unwrap_or(Err("no answer".into()))).boxed())
            }
            (_, answer) => Response::Now(answer.unwrap_or(Ok(Value::Null))),
        }
    }
}

/// An answer that cannot be taken becomes a failure, so that it does not pass for silence.
fn set(reply: Option<&mut Reply>, answer: impl FnOnce() -> agentcore::Result<Answer>) -> Status {
    guard(|| {
        let reply = required("reply", reply)?;
        let answer = match (answer(), &reply.route) {
            (Ok(Ok(_)), Route::Awaited(_)) => {
                Err(Error::invalid_input("the reply was deferred; answer the one that this gave"))
            }
            (answer, _) => answer,
        };
        reply.answer = Some(answer.inspect_err(|error| reply.answer = Some(Err(error.message.clone())))?);
        Ok(())
    })
}

/// Answers with JSON: a hook's output, `true` or `false` for a prompt, or what a tool or a service gives. If it is
/// empty or cannot be read, the function has failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_reply_json(reply: Option<&mut Reply>, json: Str) -> Status {
    set(reply, || agentcore::parse_json("the reply", json.text("the reply")?).map(Ok))
}

/// Answers with plain text, such as a tool's output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_reply_text(reply: Option<&mut Reply>, text: Str) -> Status {
    set(reply, || Ok(Ok(text.text("the reply")?.into())))
}

/// Answers that the call may run. Deny and ask rules still apply to a callback's allow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_reply_allow(reply: Option<&mut Reply>) -> Status {
    set(reply, || Ok(Ok(agentcore::allow())))
}

/// Answers that the user must be asked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_reply_ask(reply: Option<&mut Reply>, reason: Str) -> Status {
    set(reply, || Ok(Ok(agentcore::ask(&reason.mended("reason")?))))
}

/// Refuses the call, or blocks the event. Bytes that are not UTF-8 become U+FFFD, as for `_ask` and `_fail`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_reply_deny(reply: Option<&mut Reply>, reason: Str) -> Status {
    set(reply, || Ok(Ok(agentcore::deny(&reason.mended("reason")?))))
}

/// Reports that the function failed, as an exception would in another language.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_reply_fail(reply: Option<&mut Reply>, message: Str) -> Status {
    set(reply, || Ok(Err(message.mended("message")?.into_owned())))
}

/// Lets your function return before it has an answer. Gives a reply of your own, with any answer so far, to fill in
/// and pass to `agentcore_reply_send` from any thread. A callback's timeout runs meanwhile. If `reply` itself is
/// answered after this, the function has failed, whatever is sent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_reply_defer(reply: Option<&mut Reply>, out: *mut *mut Reply) -> Status {
    output(out, || {
        let reply = required("reply", reply)?;
        if !matches!(reply.route, Route::Returned) {
            return Err(Error::invalid_input("the reply was deferred already").into());
        }
        let (sender, receiver) = oneshot::channel();
        reply.route = Route::Awaited(receiver);
        Ok(Box::into_raw(Box::new(Reply { answer: reply.answer.take(), route: Route::Deferred(sender) })))
    })
}

/// Whether anything still waits for it. False for a deferred reply whose call has timed out or was cancelled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_reply_is_wanted(reply: Option<&Reply>) -> bool {
    reply.is_some_and(|reply| !matches!(&reply.route, Route::Deferred(sender) if sender.is_canceled()))
}

/// Delivers a reply that `agentcore_reply_defer` gave, and frees it. Send each once, even if it is no longer wanted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_reply_send(reply: *mut Reply) -> Status {
    guard(|| {
        if !matches!(required("reply", reply.as_ref())?.route, Route::Deferred(_)) {
            return Err(Error::invalid_input("only a reply that agentcore_reply_defer gave can be sent").into());
        }
        if let Reply { answer, route: Route::Deferred(sender) } = *Box::from_raw(reply) {
            drop(sender.send(answer.unwrap_or(Ok(Value::Null))));
        }
        Ok(())
    })
}
