//! The Rust API, on real files, processes and servers. One binary, so that it is linked once.

mod approval;
mod callbacks;
mod commands;
mod differential;
mod files;
mod hooks;
mod mcp;
mod plugins;
mod project;
mod properties;
mod settings;
mod skills;
mod trust;
mod updates;
