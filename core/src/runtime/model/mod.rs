//! A model client for hosts that give no `model` service. Requests have the shape of Anthropic's Messages API, whichever
//! provider serves them.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use reqwest::{Client, RequestBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::http;
use crate::settings::Environment;
use crate::source::Owner;
use crate::wire;

/// Claude Code's names for classes of model, which no API takes.
const CLASSES: &[&str] = &["default", "haiku", "inherit", "opus", "sonnet"];
/// Before each new try, when the provider is busy.
const PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
const SILENCE: Duration = Duration::from_secs(600);

/// The API that a model is reached through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    /// The Messages API.
    Anthropic,
    /// Chat Completions, as OpenAI and compatible servers have it.
    OpenAi,
}

/// Where prompt hooks, agent hooks and forked skills find a model.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelApi {
    pub provider: Provider,
    /// The model to use unless another is named.
    pub model: String,
    /// The base URL, as the provider's SDK takes it. By default, the provider's own.
    pub url: Option<String>,
    pub key: Option<String>,
    /// The models for names such as `haiku`, which otherwise mean `model`.
    #[serde(default)]
    pub aliases: HashMap<String, String>,
}

impl fmt::Debug for ModelApi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelApi").field("provider", &self.provider).field("model", &self.model).finish_non_exhaustive()
    }
}

#[derive(Clone)]
pub(crate) struct ModelClient {
    api: ModelApi,
    client: Client,
}

impl ModelClient {
    pub fn new(api: &ModelApi, environment: &Environment) -> Result<Self, String> {
        // With policy's environment, no project can send the key through a proxy of its own.
        let client = http::proxied(environment, Owner::Policy)?.read_timeout(SILENCE).build().map_err(http::cause)?;
        Ok(Self { api: api.clone(), client })
    }

    fn request(&self, body: &Value) -> RequestBuilder {
        let ModelApi { provider, url, key, .. } = &self.api;
        let post = |default: &str, path: &str| {
            self.client.post([url.as_deref().unwrap_or(default).trim_end_matches('/'), path].concat())
        };
        match provider {
            Provider::Anthropic => {
                let request =
                    post("https://api.anthropic.com", "/v1/messages").header("anthropic-version", "2023-06-01");
                key.iter().fold(request, |request, key| request.header("x-api-key", key)).json(body)
            }
            Provider::OpenAi => {
                let request = post("https://api.openai.com/v1", "/chat/completions");
                key.iter().fold(request, RequestBuilder::bearer_auth).json(&wire::messages::chat_request(body))
            }
        }
    }

    /// On the background thread only.
    pub async fn complete(self, mut request: Value) -> Result<Value, String> {
        let named = request["model"].as_str().unwrap_or("default");
        let own = if CLASSES.contains(&named) { &self.api.model } else { named };
        request["model"] = self.api.aliases.get(named).map_or(own, String::as_str).into();
        let mut pauses = PAUSES.into_iter();
        let (status, body) = loop {
            let response = self.request(&request).send().await;
            let response = response.map_err(|error| format!("the model cannot be reached: {}", http::cause(error)))?;
            let status = response.status();
            match pauses.next().filter(|_| status == 429 || status.is_server_error()) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => break (status, http::body(response).await?),
            }
        };
        match wire::parse_lossy::<Value>(&body) {
            Ok(answer) if status.is_success() => Ok(answer),
            answer => {
                let detail = answer
                    .ok()
                    .and_then(|answer| Some(answer["error"]["message"].as_str()?.to_owned()))
                    .unwrap_or(body);
                let keys = self.api.key.iter().filter(|key| !key.is_empty());
                Err(format!(
                    "the model's API answered {status}: {:.500}",
                    keys.fold(detail, |text, key| text.replace(key, crate::HIDDEN))
                ))
            }
        }
    }
}
