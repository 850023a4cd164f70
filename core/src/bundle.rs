//! The plugin or skill folder that a hook, skill or server came with, and the `${..}` variables that it brings.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// One key of a plugin's `userConfig`.
#[derive(Clone, Debug)]
pub(crate) struct UserOption {
    pub key: String,
    pub value: String,
    /// The user set it; otherwise it is the manifest's default.
    pub is_stored: bool,
    pub is_sensitive: bool,
}

impl UserOption {
    /// As it stands in text for the model.
    pub fn shown(&self) -> String {
        if self.is_sensitive { format!("[{} is sensitive, and not shown]", self.key) } else { self.value.clone() }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Bundle {
    pub root: PathBuf,
    /// A plugin's lasting data folder.
    pub data: Option<PathBuf>,
    pub options: Vec<UserOption>,
    /// The keys of required options that have no value.
    pub unset: Vec<String>,
}

impl Bundle {
    pub fn of_skill(folder: &Path) -> Self {
        Self { root: folder.to_owned(), data: None, options: Vec::new(), unset: Vec::new() }
    }

    /// The folders that are both placeholders and environment variables.
    pub fn folders(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let data = self.data.as_deref().map(|data| ("CLAUDE_PLUGIN_DATA", data));
        [("CLAUDE_PLUGIN_ROOT", &*self.root)].into_iter().chain(data)
    }

    /// If it cannot be made, whatever needs it will say so.
    pub fn create_data_folder(&self) {
        drop(self.data.as_ref().map(std::fs::create_dir_all));
    }

    /// What its processes find in their environment, its data folder made.
    pub fn variables(&self) -> impl Iterator<Item = (String, OsString)> {
        self.create_data_folder();
        let stored = self.options.iter().filter(|option| option.is_stored);
        let options = stored
            .map(|option| (format!("CLAUDE_PLUGIN_OPTION_{}", option.key.to_uppercase()), (&option.value).into()));
        self.folders().map(|(name, folder)| (name.to_owned(), folder.into())).chain(options)
    }

    pub fn option(&self, variable: &str) -> Option<&UserOption> {
        let key = variable.strip_prefix("user_config.")?;
        self.options.iter().find(|option| option.key == key)
    }

    /// The complaint, if `text` uses a required option that has no value.
    pub fn lacks(&self, text: &str) -> Option<String> {
        let is_used = |key: &&String| {
            text.contains(&format!("${{user_config.{key}}}"))
                || text.contains(&format!("CLAUDE_PLUGIN_OPTION_{}", key.to_uppercase()))
        };
        self.unset.iter().find(is_used).map(|key| format!("the plugin's required option {key} is not set"))
    }

    pub fn value(&self, variable: &str) -> Option<String> {
        let folder =
            self.folders().find(|(name, _)| *name == variable).map(|(_, folder)| folder.to_string_lossy().into_owned());
        folder.or_else(|| Some(self.option(variable)?.value.clone()))
    }
}

/// The value of a placeholder in a hook's or server's command.
pub(crate) fn placeholder(variable: &str, project: &Path, bundle: Option<&Bundle>) -> Option<String> {
    if variable == "CLAUDE_PROJECT_DIR" {
        Some(project.to_string_lossy().into_owned())
    } else {
        bundle?.value(variable)
    }
}

/// Replaces each `${name}` that `value_of` knows, in one pass, so that no value is read as a placeholder.
pub(crate) fn expand(text: &str, mut value_of: impl FnMut(&str) -> Option<String>) -> String {
    let mut pieces = text.split("${");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once('}').and_then(|(name, rest)| Some((value_of(name)?, rest))) {
            Some((value, rest)) => expanded.extend([&*value, rest]),
            None => expanded.extend(["${", piece]),
        }
    }
    expanded
}
