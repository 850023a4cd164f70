//! The file of `--state`, which carries a session from one command to the next.

use std::io::{self, Write};
use std::path::Path;

use agentcore::{Error, Result};

pub fn file_error(file: &Path, error: io::Error) -> Error {
    Error::invalid_input(format!("{}: {error}", file.display()))
}

pub fn read(file: &Path) -> Result<Option<String>> {
    match std::fs::read(file).and_then(|bytes| agentcore::decode_text(&bytes)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => Ok(Some(text.map_err(|error| file_error(file, error))?).filter(|text| !text.is_empty())),
    }
}

pub fn write(file: &Path, state: &str) -> Result<()> {
    let replace = || {
        let file = std::path::absolute(file)?;
        let mut fresh = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(&file))?;
        fresh.write_all(state.as_bytes())?;
        fresh.persist(file).map(drop).map_err(Into::into)
    };
    replace().map_err(|error| file_error(file, error))
}
