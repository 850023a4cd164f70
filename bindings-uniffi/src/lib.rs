//! The library under Kotlin and Swift: converts between uniffi's types and the core.

mod dispatch;
mod drive;
mod error;
mod functions;
mod json;
mod methods;
mod session;
mod transport;
mod types;
mod workspace;

uniffi::setup_scaffolding!("agentcore");

/// The library's release, such as "0.1.0".
#[uniffi::export]
fn version() -> String {
    agentcore::VERSION.into()
}
