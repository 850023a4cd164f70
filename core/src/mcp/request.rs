//! A request from start to end. This is the only place that sends one again, and a tool call is sent again only when
//! the server has said that it did not run it, or never got it.

use std::sync::Arc;

use serde_json::Value;

use super::api::ServerState;
use super::auth::Renewal;
use super::dial::Live;
use super::fault::{Challenge, Fault};
use super::{Caller, Server, catalog, limits, link, routing_headers};
use crate::wire::{self, Object};

const HEADER_MISMATCH: i64 = -32020;
const URL_ELICITATION_REQUIRED: i64 = -32042;
const CALL: &str = "tools/call";

/// How often each remedy has been used for one request.
#[derive(Default)]
pub(super) struct Tries {
    reconnects: u32,
    renewals: u32,
    step_ups: u32,
    relistings: u32,
    reissues: u32,
    rounds: u32,
    url_elicitations: u32,
}

fn spend(count: &mut u32, limit: u32) -> bool {
    *count += 1;
    *count <= limit
}

/// Without a question or a state, the next round would be the same request again.
fn advances(result: &Value) -> bool {
    result["inputRequests"].as_object().is_some_and(|asked| !asked.is_empty()) || !result["requestState"].is_null()
}

impl Server {
    /// Gets credentials that the server has not refused yet, if there is a way.
    async fn authorize(&self, caller: &dyn Caller, challenge: Challenge, tries: &mut Tries) -> Result<(), String> {
        let refusal = Fault::Unauthorized(challenge.clone());
        let Some(credentials) = &self.dialer.credentials else { return Err(self.describe(refusal)) };
        let may_renew = match credentials.lacks_scope(&challenge) {
            true => spend(&mut tries.step_ups, limits::STEP_UPS),
            false => spend(&mut tries.renewals, 1),
        };
        match credentials.recover(caller, challenge, may_renew).await {
            Renewal::Renewed => Ok(()),
            Renewal::NeedsUser(advice) => Err(self.fail(ServerState::NeedsAuth, format!("{refusal}: {advice}"))),
            Renewal::Failed(cause) => Err(self.fail(ServerState::Failed, cause)),
        }
    }

    /// A connection, with credentials that are not about to expire.
    pub(super) async fn reach(self: &Arc<Self>, caller: &dyn Caller, tries: &mut Tries) -> Result<Arc<Live>, String> {
        loop {
            if let Some(credentials) = self.dialer.credentials.as_ref().filter(|credentials| credentials.are_due()) {
                Box::pin(credentials.prepare(caller)).await.map_err(|cause| self.fail(ServerState::Failed, cause))?;
            }
            match self.live().await {
                Ok(live) => return Ok(live),
                Err(Fault::Unauthorized(challenge)) => Box::pin(self.authorize(caller, challenge, tries)).await?,
                Err(fault) => return Err(self.describe(fault)),
            }
        }
    }

    /// Answers what an `input_required` result asks, in the parameters of the next round.
    async fn supply(&self, caller: &dyn Caller, mut result: Value, params: &mut Value) -> Result<(), String> {
        let mut responses = Object::new();
        for (key, request) in result["inputRequests"].as_object().into_iter().flatten() {
            let response = match request["method"].as_str() {
                Some("elicitation/create") => caller.elicit(request["params"].clone()).await,
                Some("roots/list") => link::roots(&self.dialer.setup),
                _ => return Err(self.describe(format!("it asks for {}, which is not supported", request["method"]))),
            };
            responses.insert(key.clone(), response);
        }
        let Value::Object(params) = params else { return Ok(()) };
        params.retain(|key, _| key != "inputResponses" && key != "requestState");
        params.extend((!responses.is_empty()).then(|| ("inputResponses".into(), responses.into())));
        params
            .extend(Some(("requestState".into(), result["requestState"].take())).filter(|(_, state)| !state.is_null()));
        Ok(())
    }

    /// For the pages that a server wants visited before it will run the request.
    async fn visit(&self, caller: &dyn Caller, questions: &Value) -> Result<(), String> {
        for question in questions.as_array().into_iter().flatten() {
            if caller.elicit(question.clone()).await["action"] != "accept" {
                let message = wire::spell(&question["message"]);
                return Err(self.describe(format!("it needs the user to open a page, which was declined: {message}")));
            }
        }
        Ok(())
    }

    async fn send(&self, live: &Live, caller: &dyn Caller, method: &str, params: &Value) -> Result<Value, Fault> {
        let mut headers = Default::default();
        if live.connection.is_modern && self.config().is_remote() {
            let tools = self.known_tools().filter(|_| method == CALL).unwrap_or_default();
            let tool = tools.iter().find(|tool| params["name"] == *tool.own_name);
            headers = routing_headers::of_request(params, tool.map_or(&[], |tool| &tool.mirrors));
        }
        live.connection.request(caller, method, params, headers, self.dialer.setup.call_timers()).await
    }

    /// Returns if the request may be sent again.
    async fn remedy(
        &self,
        live: &Arc<Live>,
        caller: &dyn Caller,
        method: &str,
        fault: Fault,
        tries: &mut Tries,
    ) -> Result<(), String> {
        let is_modern = live.connection.is_modern;
        if matches!(fault, Fault::Unsent(_) | Fault::Expired) {
            self.discard(|current| Arc::ptr_eq(current, live));
        }
        match fault {
            Fault::Unsent(_) | Fault::Expired if spend(&mut tries.reconnects, 1) => Ok(()),
            Fault::Unsent(_) | Fault::Expired => Err(self.fail(ServerState::Failed, fault)),
            Fault::Unauthorized(challenge) => self.authorize(caller, challenge, tries).await,
            Fault::Rpc { code: HEADER_MISMATCH, .. }
                if is_modern && self.config().is_remote() && spend(&mut tries.relistings, 1) =>
            {
                self.refresh(live).await;
                Ok(())
            }
            Fault::Rpc { code: URL_ELICITATION_REQUIRED, ref data, .. }
                if data["elicitations"][0].is_object()
                    && spend(&mut tries.url_elicitations, limits::URL_ELICITATIONS) =>
            {
                self.visit(caller, &data["elicitations"]).await
            }
            Fault::Broken(_) if is_modern && method != CALL && spend(&mut tries.reissues, limits::REISSUES) => Ok(()),
            _ => Err(self.give_up(method, fault)),
        }
    }

    fn give_up(&self, method: &str, fault: Fault) -> String {
        match method == CALL && fault.may_have_run() {
            true => self.describe(format!("{fault}; the call may have run")),
            false => self.describe(fault),
        }
    }

    /// Gives the result, which is an object.
    pub async fn request(self: &Arc<Self>, caller: &dyn Caller, method: &str, params: Object) -> Result<Value, String> {
        let (mut tries, mut params) = (Tries::default(), Value::Object(params));
        loop {
            let live = self.reach(caller, &mut tries).await?;
            let result = match self.send(&live, caller, method, &params).await {
                Ok(result) => result,
                Err(fault) => {
                    Box::pin(self.remedy(&live, caller, method, fault, &mut tries)).await?;
                    continue;
                }
            };
            if let Some(credentials) = &self.dialer.credentials {
                credentials.confirm();
                self.set_state(ServerState::Connected, None);
            }
            match result["resultType"].as_str().filter(|_| live.connection.is_modern) {
                None | Some("complete") => return Ok(result),
                Some("input_required") if !advances(&result) => {
                    return Err(self.give_up(method, Fault::Unanswered("it asks for input, but names none".into())));
                }
                Some("input_required") if spend(&mut tries.rounds, limits::INPUT_ROUNDS) => {
                    Box::pin(self.supply(caller, result, &mut params)).await?
                }
                Some("input_required") => {
                    return Err(self.describe(format!("it still asks for input after {} rounds", limits::INPUT_ROUNDS)));
                }
                Some(kind) => return Err(self.describe(format!("it answered with {kind}, which is not supported"))),
            }
        }
    }

    pub async fn call(self: &Arc<Self>, caller: &dyn Caller, own_name: &str, input: Object) -> Result<Value, String> {
        self.request(caller, CALL, wire::object([("name", own_name.into()), ("arguments", input.into())])).await
    }

    pub async fn resources(self: &Arc<Self>, caller: &dyn Caller) -> Result<Vec<Value>, String> {
        if !self.catalog(caller).await?.has_resources {
            return Ok(Vec::new());
        }
        let page = async |params: Value| {
            let params = params.as_object().cloned().unwrap_or_default();
            self.request(caller, "resources/list", params).await
        };
        let (resources, _) = catalog::pages("resources", page, |cause| self.describe(cause)).await?;
        Ok(resources)
    }

    /// Signs in, and connects as that user.
    pub async fn login(self: &Arc<Self>, caller: &dyn Caller) -> Result<(), String> {
        let credentials = self.dialer.credentials.as_ref().ok_or_else(|| self.describe("it is not a remote server"))?;
        // Its refusal says where to sign in.
        if !credentials.has_challenge()
            && let Err(cause) = self.reach(caller, &mut Tries::default()).await
            && !credentials.has_challenge()
        {
            return Err(cause);
        }
        credentials.login(caller).await.map_err(|cause| self.describe(cause))?;
        self.discard(|_| true);
        self.catalog(caller).await.map(drop)
    }

    pub async fn logout(&self, caller: &dyn Caller) -> Result<(), String> {
        let credentials = self.dialer.credentials.as_ref().ok_or_else(|| self.describe("it is not a remote server"))?;
        credentials.logout(caller).await.map_err(|cause| self.describe(cause))?;
        self.discard(|_| true);
        self.set_state(ServerState::Idle, None);
        Ok(())
    }
}
