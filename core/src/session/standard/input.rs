//! Reads a call's input into the type of its tool.

use serde::de::DeserializeOwned;

use super::StandardTool;
use super::bash::BashInput;
use super::glob::GlobInput;
use super::grep::GrepInput;
use super::read::ReadInput;
use super::write::{EditInput, WriteInput};
use crate::wire::{self, Object};

pub(super) enum Input {
    Bash(BashInput),
    Read(ReadInput),
    Write(WriteInput),
    Edit(EditInput),
    Glob(GlobInput),
    Grep(GrepInput),
}

fn typed<T: DeserializeOwned>(tool: StandardTool, input: Object) -> Result<T, String> {
    wire::from_json(&format!("The input of {} is not valid", tool.name()), input.into()).map_err(|error| error.message)
}

fn check_path(field: &str, path: &str) -> Result<(), String> {
    if path.is_empty() || path != path.trim() || path.contains('\0') {
        return Err(format!("`{field}` must be a path, with no blanks around it and no NUL in it."));
    }
    Ok(())
}

impl Input {
    pub fn parse(tool: StandardTool, mut input: Object) -> Result<Self, String> {
        // A model that must fill in every field gives null for those that it does not use.
        input.retain(|_, value| !value.is_null());
        match tool {
            StandardTool::Bash => typed(tool, input).map(Self::Bash),
            StandardTool::Read => typed(tool, input).map(Self::Read),
            StandardTool::Write => typed(tool, input).map(Self::Write),
            StandardTool::Edit => typed(tool, input).map(Self::Edit),
            StandardTool::Glob => typed(tool, input).map(Self::Glob),
            StandardTool::Grep => typed(tool, input).map(Self::Grep),
        }
    }

    /// Finds the faults that the types do not rule out. It looks at no file.
    pub fn check(&self) -> Result<(), String> {
        let check_root = |path: &str| if path.is_empty() { Ok(()) } else { check_path("path", path) };
        match self {
            Self::Bash(input) => input.check(),
            Self::Read(input) => check_path("file_path", &input.file_path),
            Self::Write(input) => check_path("file_path", &input.file_path),
            Self::Edit(input) => check_path("file_path", &input.file_path).and(input.check()),
            Self::Glob(input) => check_root(&input.path).and(check_path("pattern", &input.pattern)).and(input.check()),
            Self::Grep(input) => check_root(&input.path).and(input.check()),
        }
    }
}
