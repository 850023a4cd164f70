//! The addon: converts between JSON text and the core. The public API is the JavaScript layer on top of it.

mod dispatch;
pub mod doorbell;
mod long_texts;
pub mod operation;
pub mod plan;
pub mod session;
pub mod transport;
pub mod workspace;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The status becomes the error's `code`.
type Result<T> = napi::Result<T, String>;

fn throw(error: agentcore::Error) -> napi::Error<String> {
    napi::Error::new(error.kind.to_string(), error.message)
}

fn parse<T: DeserializeOwned>(what: &str, json: &str) -> Result<T> {
    agentcore::parse_json(what, json).map_err(throw)
}

fn stringify(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("results hold only JSON values")
}

/// Every entry point runs in here, since a panic that reached Node would end it.
fn guard<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work))
        .unwrap_or_else(|panic| Err(throw(agentcore::Error::of_panic(&*panic))))
}

/// Called once the addon is loaded. Gives the version.
#[napi_derive::napi]
pub fn start() -> &'static str {
    // A panic reaches the host as an error. The hook is this library's own, not the process's.
    std::panic::set_hook(Box::new(|_| {}));
    agentcore::VERSION
}
