//! How a server's request reaches the session's hooks and the host's services.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use serde_json::{Value, json};

use crate::mcp::{Caller, Server};
use crate::runtime::Waiter;
use crate::session::Context;
use crate::wire::{Progress, Stage};
use crate::{Answer, Argument, Service};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role<'a> {
    /// With what its progress is reported under.
    Request(&'a str),
    /// It opens no sign-in page and puts no question, which would fire hooks in turn.
    Hook,
}

pub(super) struct SessionCaller<'a> {
    context: &'a Context,
    server: &'a str,
    role: Role<'a>,
}

impl Context {
    pub(super) fn caller<'a>(&'a self, server: &'a Server, role: Role<'a>) -> SessionCaller<'a> {
        SessionCaller { context: self, server: &server.config().name, role }
    }

    /// For what is not a tool's call, and so goes by the server's name.
    pub(super) fn caller_of<'a>(&'a self, server: &'a Server) -> SessionCaller<'a> {
        self.caller(server, Role::Request(&server.config().name))
    }
}

impl Caller for SessionCaller<'_> {
    fn session(&self) -> Option<&str> {
        Some(self.context.session.id())
    }

    fn waiter(&self) -> Waiter {
        self.context.port.waiter()
    }

    fn offers(&self, service: Service) -> bool {
        (self.role, service) != (Role::Hook, Service::OpenUrl) && self.context.session.service(service).is_some()
    }

    fn ask(&self, service: Service, argument: Value) -> BoxFuture<'_, Answer> {
        Box::pin(async move {
            let function = self.context.session.service(service).ok_or("the session is closed")?;
            self.context.port.ask(&function, Argument::Json(Arc::new(argument))).await
        })
    }

    fn elicit(&self, question: Value) -> BoxFuture<'_, Value> {
        match self.role {
            Role::Request(_) => self.context.elicit(self.server, question).boxed(),
            Role::Hook => ready(json!({"action": "decline"})).boxed(),
        }
    }

    fn progress(&self, report: &Value) {
        if let (Role::Request(subject), Some(function)) = (self.role, self.context.session.service(Service::Progress)) {
            let progress = Progress {
                done: report["progress"].as_f64(),
                total: report["total"].as_f64(),
                ..Progress::new(Stage::Working, subject, report["message"].as_str().map(str::to_owned))
            };
            drop(self.context.port.call(&function, Argument::Json(Arc::new(json!(progress)))));
        }
    }
}
