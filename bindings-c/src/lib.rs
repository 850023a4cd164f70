//! The C ABI. `cbindgen.toml` states its rules, which head the generated header.
#![expect(unsafe_code, reason = "it is the C boundary")]
#![expect(unsafe_op_in_unsafe_fn, reason = "every entry point relies on the same thing, the header's rules")]

mod bell;
mod cancel;
mod dispatch;
mod emit;
mod function;
mod handle;
mod methods;
mod operation;
mod readable;
mod reply;
mod session;
mod status;
mod text;
mod transport;
mod workspace;

use std::ffi::c_char;

use crate::methods::AGENTCORE_ABI_MINOR;

/// Rises when a program built against the previous header could break.
pub const AGENTCORE_ABI_MAJOR: u32 = 1;

/// Whether the library that was loaded serves a program built against this version of the header.
#[unsafe(no_mangle)]
pub extern "C" fn agentcore_abi_supports(major: u32, minor: u32) -> bool {
    major == AGENTCORE_ABI_MAJOR && (0..=AGENTCORE_ABI_MINOR).contains(&minor)
}

/// The library's release, such as "0.1.0". Do not free it.
#[unsafe(no_mangle)]
pub extern "C" fn agentcore_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
