//! `agentcore test`: runs cases, each in a session of its own.

mod case;
mod expect;
mod hosts;
mod report;
mod sandbox;

use std::path::Path;
use std::time::Instant;

use agentcore::{Error, Result, Trust};
use case::Written;
use expect::Difference;
use report::Verdict;
use sandbox::Sandbox;
use serde_json::json;

use crate::arguments::{Options, Test};
use crate::reply::{Reply, reply};
use crate::show::Places;
use crate::state_file::file_error;
use crate::{interrupt, terminal};

/// Gives the differences, and what may explain them.
fn run(written: &Written, host: Option<&[String]>, options: &Options) -> Result<(Vec<Difference>, Vec<String>)> {
    let unusable = |error| Error::invalid_input(format!("its files cannot be laid out: {error}"));
    let has_files = written.case.files.is_some() || written.case.symlinks.is_some();
    let sandbox = has_files.then(Sandbox::new).transpose().map_err(unusable)?;
    let (root, workspace) = match &sandbox {
        Some(sandbox) => (sandbox.root.clone(), sandbox.options(options)),
        None => {
            let cwd = options.cwd.as_deref().unwrap_or(Path::new("."));
            let root = dunce::canonicalize(cwd).map_err(|error| file_error(cwd, error))?;
            (root.clone(), agentcore::WorkspaceOptions { cwd: Some(root), ..options.workspace(Trust::Trusted) })
        }
    };
    let case = written.rooted(&root)?;
    sandbox.iter().try_for_each(|sandbox| sandbox.lay_out(&case)).map_err(unusable)?;
    let mode = case.mode.or(options.mode);
    let results = match host {
        Some(host) => hosts::through(host, &workspace, mode, &case.steps())?,
        None => hosts::in_process(workspace, mode, case.steps())?,
    };
    Ok((case.expect.differences(case.action(), &results, &root), results.iter().flat_map(report::clues).collect()))
}

pub fn test(arguments: &Test, options: &Options) -> Result<Reply> {
    let words = |command: &str| {
        let words = shlex::split(command).filter(|words| !words.is_empty());
        words.ok_or_else(|| Error::invalid_input("--host: it must be a program and its arguments"))
    };
    let host = arguments.host.as_deref().map(words).transpose()?;
    if host.is_some() && (options.trust.is_some_and(|trust| trust != Trust::Trusted) || options.approved.is_some()) {
        return Err(Error::invalid_input(
            "--host: a host runs every case as trusted; leave out --trust and --approved",
        ));
    }
    if host.is_some() && !(options.plugin_dir.is_empty() && options.add_dir.is_empty()) {
        return Err(Error::invalid_input("--host: a host is not told of --plugin-dir and --add-dir; leave them out"));
    }
    let files = arguments.files.iter().map(|file| case::read(file)).collect::<Result<Vec<_>>>()?;
    let is_chosen = |written: &&Written| arguments.only.as_ref().is_none_or(|only| written.case.name.contains(only));
    let (places, mut verdicts) = (Places::new(options), Vec::new());
    for written in files.iter().flatten().filter(is_chosen) {
        interrupt::go_on()?;
        let start = Instant::now();
        let result = run(written, host.as_deref(), options);
        interrupt::go_on()?;
        let verdict = Verdict::new(written, result, start.elapsed(), &places);
        if !options.json {
            terminal::print(&verdict.title());
        }
        verdicts.push(verdict);
    }
    if verdicts.is_empty() {
        return Err(Error::invalid_input("there is no case to run"));
    }
    if let Some(file) = &arguments.junit {
        report::junit(&verdicts).and_then(|xml| std::fs::write(file, xml)).map_err(|error| file_error(file, error))?;
    }
    let failed = verdicts.iter().filter(|verdict| !verdict.passed).count();
    let result = json!({"passed": verdicts.len() - failed, "failed": failed, "cases": verdicts});
    Ok(reply(result, report::ending(&verdicts), failed == 0))
}
