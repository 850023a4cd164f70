//! Text in both directions.

use std::borrow::Cow;
use std::ffi::{CString, c_char};

use agentcore::facade::Input;
use agentcore::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::status::{Status, output};

/// Borrowed UTF-8 text, which need not end in NUL.
#[repr(C)]
pub struct Str {
    pub data: *const c_char,
    pub len: usize,
}

impl Str {
    fn bytes(&self, what: &str) -> Result<&[u8]> {
        if self.data.is_null() {
            return if self.len == 0 { Ok(&[]) } else { Err(Error::invalid_input(format!("{what} is NULL"))) };
        }
        if isize::try_from(self.len).is_err() {
            return Err(Error::invalid_input(format!("{what} has a negative length")));
        }
        // SAFETY: only C makes one of these for us, and the header has it keep `len` bytes readable for the call.
        Ok(unsafe { std::slice::from_raw_parts(self.data.cast(), self.len) })
    }

    pub(crate) fn text(&self, what: &str) -> Result<&str> {
        str::from_utf8(self.bytes(what)?).map_err(|error| Error::invalid_input(format!("{what}: {error}")))
    }

    /// For a reason, which `snprintf` may have cut within a character. Refusing it would lose a deny.
    pub(crate) fn mended(&self, what: &str) -> Result<Cow<'_, str>> {
        self.bytes(what).map(String::from_utf8_lossy)
    }

    pub(crate) fn json_text(&self, what: &str) -> Result<&str> {
        self.text(what).map(|text| if text.is_empty() { "{}" } else { text })
    }

    pub(crate) fn json<T: DeserializeOwned>(&self, what: &str) -> Result<T> {
        agentcore::parse_json(what, self.json_text(what)?)
    }

    pub(crate) fn json_input(&self, what: &str) -> Result<Input<'_>> {
        self.json_text(what).map(Input::Json)
    }

    pub(crate) fn text_input(&self, what: &str) -> Result<Input<'_>> {
        self.text(what).map(|text| Input::Value(text.into()))
    }

    /// Empty text leaves the argument out.
    pub(crate) fn optional_text_input(&self, what: &str) -> Result<Input<'_>> {
        if self.len == 0 { Ok(Input::Value(Value::Null)) } else { self.text_input(what) }
    }
}

pub fn c_string(text: String) -> CString {
    CString::new(text)
        .or_else(|error| CString::new(String::from_utf8_lossy(&error.into_vec()).replace('\0', "\u{fffd}")))
        .unwrap_or_default()
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("results hold only JSON values")
}

/// For the host to free.
pub fn give(text: Option<String>) -> *mut c_char {
    text.map_or(std::ptr::null_mut(), |text| c_string(text).into_raw())
}

/// Gives text as a JSON string, with its quotes. Use it to put a user's or a model's words into JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_json_quote(text: Str, out: *mut *mut c_char) -> Status {
    output(out, || Ok(give(Some(to_json(&text.text("text")?)))))
}

/// For a host without a JSON library: the value at a JSON Pointer, such as "/tool_input/command". Gives a string as its
/// text, anything else as JSON, and NULL if it is null or missing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_json_get(json: Str, pointer: Str, out: *mut *mut c_char) -> Status {
    output(out, || Ok(give(agentcore::json_get(json.text("json")?, pointer.text("pointer")?)?)))
}

/// Frees text that the library gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn agentcore_string_free(text: *mut c_char) {
    if !text.is_null() {
        drop(CString::from_raw(text));
    }
}
