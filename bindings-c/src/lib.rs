//! The C ABI. `cbindgen.toml` states its rules, which head the generated header.
#![expect(unsafe_code, reason = "it is the C boundary")]

mod function;
mod mcp;
mod session;
mod status;
mod text;
mod workspace;

use std::ffi::c_char;

/// The library's version, such as "0.1.0". Do not free it.
#[unsafe(no_mangle)]
pub extern "C" fn agentcore_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
