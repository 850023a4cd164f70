//! Starts one handler of any type.

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot::Receiver;
use futures::future::{BoxFuture, ready};
use serde_json::Value;

use crate::hooks::{Ending, Exit, Handler, Hook, HttpHandler, Selected, ToolHandler};
use crate::runtime::{self, Task, Webhooks};
use crate::session::Context;
use crate::wire::{self, Event, Object};
use crate::workspace::Shared;
use crate::{Answer, Argument};

/// One event as its handlers read it.
pub(in crate::session) struct Firing<'a> {
    pub subject: &'a str,
    pub input: Arc<Value>,
    pub line: OnceLock<Arc<str>>,
}

impl Firing<'_> {
    /// The input as a line of JSON, made once and only if a handler needs it.
    pub fn line(&self) -> Arc<str> {
        self.line.get_or_init(|| (serde_json::to_string(&*self.input).unwrap_or_default() + "\n").into()).clone()
    }
}

pub(in crate::session) enum Running {
    /// On the background thread, where it can go on without the operation.
    Outside(Task<Ending>),
    /// It needs the operation's driver.
    Inside(BoxFuture<'static, Ending>),
    /// What it says will come as a notice.
    Detached,
}

pub(in crate::session) async fn callback_ending(
    answer: Receiver<Answer>,
    limit: Duration,
    workspace: Arc<Shared>,
) -> Ending {
    tokio::select! {
        biased;
        answer = runtime::within(limit, answer) => answer.and_then(Result::ok).map_or(Ending::TimedOut(limit), Ending::from),
        () = workspace.until_closed() => Ending::Failed("the workspace was closed".into()),
    }
}

fn ended(ending: Ending) -> Running {
    Running::Inside(ready(ending).boxed())
}

impl Context {
    pub(in crate::session) fn start(&self, selected: &Selected, firing: &Firing<'_>) -> Running {
        let (hook, limit) = (&selected.hook, self.view.snapshot.hook_policy.timeout(&selected.hook));
        let outside = match (&selected.excuse, &hook.handler) {
            (Some(excuse), _) => return ended(Ending::clone(excuse)),
            (None, Handler::Malformed(cause)) => return ended(Ending::Failed(cause.clone())),
            (None, Handler::Callback(function)) => {
                let answer = self.port.call(function, Argument::Json(firing.input.clone()));
                return Running::Inside(callback_ending(answer, limit, self.view.workspace.clone()).boxed());
            }
            (None, Handler::Tool(handler)) => return self.start_tool(hook, handler, firing, limit),
            (None, Handler::Model(handler)) => {
                return Running::Inside(self.judge(hook, handler, firing.line(), limit));
            }
            (None, Handler::Command(handler)) => self.start_command(hook, handler, firing, limit).map(FutureExt::boxed),
            (None, Handler::Http(handler)) => Ok(self.post(hook, handler, firing, limit).boxed()),
        };
        let running = outside.and_then(|work| self.hand_over(hook, firing, work));
        running.unwrap_or_else(|error| ended(Ending::Failed(format!("it cannot be started: {error}"))))
    }

    fn hand_over(
        &self,
        hook: &Arc<Hook>,
        firing: &Firing<'_>,
        work: BoxFuture<'static, Ending>,
    ) -> io::Result<Running> {
        if !hook.is_detached() {
            return Task::start(work).map(Running::Outside);
        }
        let ticket = hook.background().is_none().then(|| self.view.workspace.unawaited.with(|hooks| hooks.ticket()));
        let (inbox, hook, subject) = (self.session.0.family.inbox.clone(), hook.clone(), firing.subject.to_owned());
        runtime::detach(async move {
            inbox.deliver(&hook, &subject, work.await);
            drop(ticket);
        })?;
        Ok(Running::Detached)
    }

    fn post(
        &self,
        hook: &Hook,
        handler: &HttpHandler,
        firing: &Firing<'_>,
        limit: Duration,
    ) -> impl Future<Output = Ending> + use<> {
        let (snapshot, workspace, owner) = (&self.view.snapshot, &self.view.workspace, hook.origin.owner);
        let value_of = |name: &str| {
            let own = hook.bundle.iter().flat_map(|bundle| bundle.variables()).find(|(own, _)| own == name);
            let value = own
                .and_then(|(_, value)| value.into_string().ok())
                .or_else(|| snapshot.environment.get(name, owner).map(str::to_owned));
            value.filter(|_| snapshot.hook_policy.shares(name, hook))
        };
        let headers = handler.headers(value_of).map(|(name, value)| (name.to_owned(), value)).collect();
        let new = || {
            let (guard, options) = (snapshot.hook_policy.addresses.clone(), &workspace.options);
            Arc::new(Webhooks::new(
                guard,
                options.network.clone(),
                options.hooks.proxy.clone(),
                snapshot.environment.clone(),
            ))
        };
        let webhooks = snapshot.webhooks.with(|made| made.get_or_insert_with(new).clone());
        let (url, line, mut ticket) =
            (handler.url.clone(), firing.line(), workspace.lingering.with(|lingering| lingering.ticket()));
        async move {
            let body = tokio::select! {
                body = tokio::time::timeout(limit, webhooks.post(url, headers, line.trim_end().to_owned(), owner)) => body,
                () = ticket.ended() => Ok(Err("the workspace was closed".into())),
            };
            match body {
                Ok(Ok(body)) if body.trim().is_empty() => Ending::Sent(Object::new().into()),
                Ok(Ok(body)) => wire::parse_lossy(&body)
                    .map_or_else(|error| Ending::Failed(format!("its answer is not JSON: {error}")), Ending::Sent),
                Ok(Err(cause)) => Ending::Failed(cause),
                Err(_) => Ending::TimedOut(limit),
            }
        }
    }

    fn start_tool(&self, hook: &Hook, handler: &ToolHandler, firing: &Firing<'_>, limit: Duration) -> Running {
        let (event, owner) = (hook.event, hook.origin.owner);
        // No server is up yet at these.
        if event == Event::Setup || (event, firing.subject) == (Event::SessionStart, "startup") {
            return ended(Ending::Detached);
        }
        let (context, handler, input) = (self.clone(), handler.clone(), handler.input(&firing.input));
        Running::Inside(Box::pin(async move {
            let waits = event.can_be_blocked() || event == Event::MessageDisplay;
            match runtime::within(limit, context.call_for_hook(&handler.server, &handler.tool, input, waits, owner))
                .await
            {
                Some(Ok(stdout)) => Ending::Exited(Exit { stdout, ..Exit::default() }),
                Some(Err(cause)) => Ending::Failed(cause),
                None => Ending::TimedOut(limit),
            }
        }))
    }
}
