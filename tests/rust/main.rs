//! The Rust API, on real files, processes and servers. One binary, so that it is linked once.

mod agents;
mod approval;
mod background;
mod callbacks;
mod commands;
mod differential;
mod discovery;
mod events;
mod files;
mod hook_policy;
mod hooks;
mod host_tools;
mod http_hooks;
mod invocation;
mod mcp;
mod model_hooks;
mod plugins;
mod project;
mod properties;
mod replay;
mod settings;
mod skills;
mod trust;
mod updates;
mod watcher;
