//! PowerShell, as far as it can be read without its parser: plain words joined by `;`, `|` and `&&`.

use super::layers::{Inner, count_global_options};
use super::{Directories, FileUse, HOLE, Script, Setting, SimpleCommand, Site, Word, effects, runners};
use crate::paths::Access;

const ALIASES: &[(&str, &[&str])] = &[
    ("add-content", &["ac"]),
    ("clear-content", &["clc"]),
    ("copy-item", &["copy", "cp", "cpi"]),
    ("get-childitem", &["dir", "gci", "ls"]),
    ("get-content", &["cat", "gc", "type"]),
    ("get-item", &["gi"]),
    ("get-location", &["gl", "pwd"]),
    ("get-process", &["gps", "ps"]),
    ("invoke-command", &["icm"]),
    ("invoke-expression", &["iex"]),
    ("invoke-item", &["ii"]),
    ("invoke-restmethod", &["irm"]),
    ("invoke-webrequest", &["iwr"]),
    ("move-item", &["mi", "move", "mv"]),
    ("new-alias", &["nal"]),
    ("new-item", &["ni"]),
    ("pop-location", &["popd"]),
    ("push-location", &["pushd"]),
    ("remove-item", &["del", "erase", "rd", "ri", "rm", "rmdir"]),
    ("rename-item", &["ren", "rni"]),
    ("select-string", &["sls"]),
    ("set-alias", &["sal"]),
    ("set-item", &["si"]),
    ("set-location", &["cd", "chdir", "sl"]),
    ("start-process", &["saps", "start"]),
    ("stop-process", &["kill", "spps"]),
    ("write-output", &["echo", "write"]),
];
const READERS: &[&str] = &["get-childitem", "get-content", "get-item", "select-string", "set-location"];
const WRITERS: &[&str] = &[
    "add-content",
    "clear-content",
    "copy-item",
    "move-item",
    "new-item",
    "out-file",
    "remove-item",
    "rename-item",
    "set-content",
    "set-item",
];
const EVALUATORS: &[&str] = &[
    "%",
    ".",
    "bash",
    "cmd",
    "foreach",
    "foreach-object",
    "invoke-command",
    "invoke-expression",
    "invoke-item",
    "new-alias",
    "powershell",
    "pwsh",
    "set-alias",
    "sh",
    "start-process",
    "wsl",
    "exit",
    "return",
    "throw",
];

/// The cmdlet that a name stands for, in lower case.
pub(crate) fn canonical_name(name: &str) -> String {
    let name = name.to_lowercase();
    let name = name.strip_suffix(".exe").unwrap_or(&name);
    ALIASES.iter().find(|(_, aliases)| aliases.contains(&name)).map_or(name, |(cmdlet, _)| cmdlet).to_owned()
}

pub(super) fn analyse(command: &str, setting: Setting<'_>) -> Script {
    let mut script = Script::default();
    let command = command.replace("&&", ";").replace("||", ";");
    if command.contains(|c: char| !c.is_ascii_alphanumeric() && !" \t\r\n;|-_./\\:=+*".contains(c)) {
        script.mark_unknown("PowerShell syntax beyond plain words");
        let mut names = command.split(|c: char| !c.is_alphanumeric() && c != '-');
        if names.any(|name| canonical_name(name) == "remove-item") {
            let anything = Word { text: format!("{HOLE}/"), ..Word::supplied() };
            script.redirects.push(FileUse { is_removal: true, ..FileUse::new(anything, Access::Write, &None) });
        }
        return script;
    }
    let mut directories: Directories = Some([setting.cwd.to_owned()].into());
    for statement in command.split([';', '\n', '\r']) {
        for (stage, text) in statement.split('|').enumerate() {
            let written: Vec<_> = text.split_ascii_whitespace().map(|word| word.replace('\\', "/")).collect();
            let Some((program, arguments)) = written.split_first() else { continue };
            let name = canonical_name(program);
            let cmdlet = canonical_name(super::part::base_name(program));
            // Through a drive such as `alias:`, an item can be a command.
            if EVALUATORS.contains(&&*cmdlet)
                || setting.programs.wrapper(&cmdlet).is_some()
                || arguments.iter().any(|word| word.to_lowercase().contains("alias:"))
            {
                script.mark_unknown("a command that runs its arguments");
            }
            let as_written: Vec<_> = arguments.iter().map(|word| Word::literal(word)).collect();
            let options = setting
                .programs
                .global_options_of(&cmdlet)
                .map_or(0, |valued| count_global_options(&as_written, valued));
            let part = |name: &str| SimpleCommand {
                words: [name.to_owned()]
                    .into_iter()
                    .chain(arguments.iter().map(|word| word.to_lowercase()))
                    .map(|word| Word::literal(&word))
                    .collect(),
                programs: vec![0],
                subcommand: (1..arguments.len()).contains(&options).then_some(options + 1),
                is_single_spaced: true,
                ..SimpleCommand::default()
            };
            let mut files = files(&cmdlet, arguments, stage > 0, &directories);
            // A cmdlet's name has a dash. Anything else is a program, whose words are judged as in any shell.
            if !cmdlet.contains('-') {
                let site = Site { setting, directories: &directories, is_piped: stage > 0 };
                files.extend(effects::guessed_files(
                    setting.programs.usual_name(&cmdlet).unwrap_or(&cmdlet),
                    &as_written,
                    &site,
                ));
            }
            script.parts.push(SimpleCommand { files, ..part(&name) });
            for inner in runners::started(&cmdlet, &as_written, setting.programs) {
                let Inner::Command(words, _) = inner else {
                    script.mark_unknown("a command that runs its arguments");
                    continue;
                };
                let words = words.iter().map(|word| Word::literal(&word.text.to_lowercase())).collect();
                script.parts.push(SimpleCommand {
                    words,
                    programs: vec![0],
                    is_indirect: true,
                    ..SimpleCommand::default()
                });
            }
            script.parts.extend((name != cmdlet).then(|| SimpleCommand { is_indirect: true, ..part(&cmdlet) }));
            if cmdlet.ends_with("-location") && cmdlet != "get-location" {
                directories = None;
            }
        }
    }
    script
}

/// Parameters can be abbreviated and reordered, so any word that is not one counts as a path.
fn files(cmdlet: &str, arguments: &[String], is_piped: bool, directories: &Directories) -> Vec<FileUse> {
    let access = match cmdlet {
        _ if WRITERS.contains(&cmdlet) => Access::Write,
        _ if READERS.contains(&cmdlet) => Access::Read,
        _ => return Vec::new(),
    };
    let paths = arguments.iter().filter(|word| !word.starts_with('-') || word.contains(':'));
    let mut words: Vec<_> = paths
        .map(|path| {
            if path.contains([':', '*']) { Word { raw: path.clone(), ..Word::supplied() } } else { Word::literal(path) }
        })
        .collect();
    if is_piped {
        words.push(Word::supplied());
    }
    let is_removal = cmdlet == "remove-item";
    let file = |word| FileUse { is_removal, ..FileUse::new(word, access, directories) };
    words.into_iter().map(file).collect()
}
