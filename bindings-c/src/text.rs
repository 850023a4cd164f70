//! Text in both directions.

use std::ffi::{CString, c_char};

use agentcore::{Error, ErrorKind, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Borrowed UTF-8 text, which need not end in NUL.
#[repr(C)]
pub struct Str {
    pub data: *const c_char,
    pub len: usize,
}

impl Str {
    pub(crate) fn text(&self, what: &str) -> Result<&str> {
        if self.data.is_null() {
            return if self.len == 0 { Ok("") } else { Err(Error::invalid_input(format!("{what} is NULL"))) };
        }
        // SAFETY: only C makes one of these for us, and the header has it keep `len` bytes readable for the call.
        let bytes = unsafe { std::slice::from_raw_parts(self.data.cast(), self.len) };
        str::from_utf8(bytes).map_err(|error| Error::invalid_input(format!("{what}: {error}")))
    }

    pub(crate) fn json<T: DeserializeOwned>(&self, what: &str) -> Result<T> {
        agentcore::parse_json(what, Some(self.text(what)?).filter(|text| !text.is_empty()).unwrap_or("{}"))
    }
}

pub fn c_string(text: String) -> CString {
    CString::new(text)
        .or_else(|error| CString::new(String::from_utf8_lossy(&error.into_vec()).replace('\0', "\u{fffd}")))
        .unwrap_or_default()
}

pub fn to_json(value: &impl Serialize) -> Result<CString> {
    serde_json::to_string(value).map(c_string).map_err(|error| Error::new(ErrorKind::Internal, error))
}

/// For the host to free.
pub fn json_out(value: &impl Serialize) -> Result<*mut c_char> {
    to_json(value).map(CString::into_raw)
}

/// Frees text that the library gave. NULL is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_string_free(text: *mut c_char) {
    if !text.is_null() {
        // SAFETY: every string that the host may free comes from `CString::into_raw`.
        drop(unsafe { CString::from_raw(text) });
    }
}
