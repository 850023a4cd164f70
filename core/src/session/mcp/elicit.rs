//! A server's question, by whichever route it came: a hook answers it, or else the host and then a hook.

use std::sync::Arc;

use serde_json::{Value, json};
use url::Url;

use super::form;
use crate::session::Context;
use crate::wire::{self, Notice, NoticeKind, Object};
use crate::{Argument, Event, Service};

const DECLINE: &str = "decline";
const CANCEL: &str = "cancel";

fn without_nulls<const N: usize>(members: [(&str, &Value); N]) -> Object {
    members
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(key, value)| (key.to_owned(), value.clone()))
        .collect()
}

impl Context {
    /// What the hooks say in place of the user. One that blocks, or that cannot be asked, declines.
    async fn overrule(&self, event: Event, fields: Object) -> Object {
        let outcome = self.fire(event, fields, &mut Vec::new()).await.map(|folded| folded.outcome);
        if let Some(failures) = outcome.iter().map(|outcome| outcome.failures.clone()).find(|all| !all.is_empty()) {
            self.session.0.family.inbox.board.post(Notice { failures, ..Notice::new(NoticeKind::Hook, event.name()) });
        }
        match outcome {
            Ok(outcome) if !outcome.blocked && !outcome.stopped => outcome.values,
            _ => wire::object([("action", DECLINE.into())]),
        }
    }

    async fn gather(&self, fields: Object) -> Result<Object, String> {
        let hooked = self.overrule(Event::Elicitation, fields.clone()).await;
        let Some(function) = self.session.service(Service::Elicit).filter(|_| !hooked.contains_key("action")) else {
            return Ok(hooked);
        };
        let fields = Arc::new(Value::Object(fields));
        let given = self.port.ask(&function, Argument::Json(fields.clone())).await?;
        let mut answer = without_nulls([
            ("mcp_server_name", &fields["mcp_server_name"]),
            ("action", given.get("action").unwrap_or(&DECLINE.into())),
            ("content", &given["content"]),
            ("mode", &fields["mode"]),
            ("elicitation_id", &fields["elicitation_id"]),
        ]);
        answer.extend(self.overrule(Event::ElicitationResult, answer.clone()).await);
        Ok(answer)
    }

    async fn answer(&self, server: &str, question: &Value) -> Result<Value, String> {
        let (mode, schema) = (question["mode"].as_str().unwrap_or("form"), &question["requestedSchema"]);
        // A host would hand any other kind of URL to a program that is not a browser.
        let url = question["url"].as_str().and_then(|url| Url::parse(url).ok());
        let is_page = mode == "url" && url.is_some_and(|url| matches!(url.scheme(), "http" | "https"));
        if mode != "form" && !is_page {
            return Err("it is neither a form nor a web page".into());
        }
        let fields = without_nulls([
            ("mcp_server_name", &server.into()),
            ("message", &question["message"].as_str().unwrap_or_default().into()),
            ("mode", &mode.into()),
            ("url", if is_page { &question["url"] } else { &Value::Null }),
            ("elicitation_id", &question["elicitationId"]),
            ("requested_schema", schema),
        ]);
        let answer = Value::Object(self.gather(fields).await?);
        match answer["action"].as_str().unwrap_or(DECLINE) {
            "accept" if !is_page => Ok(json!({"action": "accept", "content": form::fill(schema, &answer["content"])?})),
            action @ ("accept" | DECLINE | CANCEL) => Ok(json!({"action": action})),
            _ => Err("the action must be accept, decline or cancel".into()),
        }
    }

    /// Takes the parameters of `elicitation/create`, and gives its result. With nobody to ask, that is a decline.
    pub(super) async fn elicit(&self, server: &str, question: Value) -> Value {
        self.answer(server, &question).await.unwrap_or_else(|cause| {
            let messages = vec![format!("its question was cancelled: {cause}")];
            self.view.workspace.board.post(Notice { messages, ..Notice::new(NoticeKind::Server, server) });
            json!({"action": CANCEL})
        })
    }
}
