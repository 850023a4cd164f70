//! Glob: the files whose paths match a pattern.

use std::time::Instant;

use agentcore_policy::glob_folder;
use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;
use serde_json::json;

use super::walk::{Search, newest};
use super::{Output, ToolOutcome};
use crate::limits;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct GlobInput {
    pub pattern: String,
    #[serde(default)]
    pub path: String,
}

impl GlobInput {
    pub fn check(&self) -> Result<(), String> {
        self.matcher().map(drop)
    }

    /// Compiles the part of the pattern that follows its literal folders, since the judged path ends in those.
    fn matcher(&self) -> Result<GlobMatcher, String> {
        let folder =
            glob_folder(&self.pattern).ok_or("`pattern` could leave its folder. Name the folder in `path`.")?;
        let rest = &self.pattern[folder.len()..];
        // As in ripgrep, `*.rs` matches at any depth.
        let any_depth = if self.pattern.contains('/') || rest.is_empty() { "" } else { "**/" };
        let glob = GlobBuilder::new(&format!("{any_depth}{rest}")).literal_separator(true).build();
        Ok(glob.map_err(|error| format!("`pattern` is not a glob: {}.", error.kind()))?.compile_matcher())
    }
}

pub(super) fn glob(search: &Search<'_>, input: &GlobInput) -> ToolOutcome {
    let (start, matcher, mut walk) = (Instant::now(), input.matcher()?, search.walk()?);
    let pattern = matcher.glob().glob();
    walk.max_depth((!pattern.contains("**")).then(|| pattern.split('/').count()));
    let (names, total) = newest(search.files(&walk, |below| matcher.is_match(below)), limits::GLOB_FILES);
    let is_cut = total > names.len();
    let remark =
        is_cut.then(|| format!("[These are the newest {} of {total} files. Narrow the pattern.]", names.len()));
    let text = search.report(&names.join("\n"), "No files found", remark);
    let response = json!({
        "filenames": names, "durationMs": start.elapsed().as_millis() as u64, "numFiles": names.len(),
        "truncated": is_cut, "totalMatches": total, "countIsComplete": search.is_complete(),
    });
    Ok(Output::text(text, response))
}
