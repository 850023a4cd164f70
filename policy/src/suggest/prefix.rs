//! How many of a command's words say what it does, so that a rule may leave the others open.
//!
//! A mistake here allows nothing by itself: a person reads the rule before it counts.

use crate::shell::{SimpleCommand, base_name};

/// These programs destroy, reach other machines, change privileges, or take code or a command as an argument.
const EXACT_PROGRAMS: &str = ". alias at awk builtin busybox cd chgrp chmod chown chroot command cp crontab curl dd \
    declare defaults diskutil doas echo env eval exec export fdisk find ftp gawk gdb halt http install iptables kill \
    killall launchctl ln lldb local mkfs mongo mongosh mount mv mysql nc ncat open osascript parallel passwd pkill ps \
    printenv printf psql read reboot redis-cli remove-item rm rmdir rsync scp screen security sed set sftp shred \
    shutdown socat sqlite3 ssh start su sudo tar tee telnet tmux trap truncate umount unlink unset watch wget xargs \
    xdg-open";
/// As a subcommand of any program, these destroy, publish, fetch code, show secrets or run their arguments.
const EXACT_VERBS: &str = "add api apply clean clear cp del delete deploy destroy develop down drop dlx erase eval \
    exec explore flush get-token i install kill login merge prune publish purge push release remove reset rm rmi \
    run-script secret secrets set shell ssh stop sync terminate token uninstall unpublish upload wipe";
/// These subcommands of git discard work or run a command, given the right option.
const EXACT_IN_GIT: &str = "archive branch checkout checkout-index clean clone config credential daemon difftool \
    filter-branch filter-repo gc grep instaweb ls-remote mergetool prune push read-tree rebase reset restore rm \
    send-email switch tag update-ref";
/// These subcommands of git have subcommands of their own.
const GIT_GROUPS: &str = "bisect lfs notes reflog remote sparse-checkout stash submodule subtree worktree";
/// These subcommands of other programs have subcommands of their own.
const GROUPS: &str = "auth builder buildx cache cluster compose config container context db env image mod network node \
    pip plugin pm repo rollout self service services stack state store swarm system tool toolchain volume workspace";
/// Every subcommand of these programs has subcommands of its own.
const GROUPED_PROGRAMS: &str = "aws az gcloud gh glab";
/// In these programs, [`LEAF_VERBS`] have no subcommands of their own.
const FLAT_PROGRAMS: &str = "brew bun bundle cargo composer deno docker docker-compose dotnet flutter go helm npm pip \
    pipenv pnpm podman poetry ruff rustup swift systemctl terraform uv yarn";
const LEAF_VERBS: &str = "audit bench build check ci clippy doc download fmt format freeze generate images info init \
    inspect is-active lint list lock logs ls outdated plan ps pull search show stats status test tree typecheck up \
    update upgrade validate version vet view why";
/// These programs do one job, whatever their arguments.
const SINGLE_PURPOSE: &str = "ava black c++ cc clang clang++ clang-format clang-tidy ctest eslint flake8 g++ gcc gofmt \
    isort javac jest json.tool markdownlint mocha mypy oxlint pdfinfo pdftotext phpstan phpunit prettier py_compile \
    pylint pyright pytest rspec rubocop rustc rustfmt shellcheck stylelint swiftlint tsc unittest vitest vue-tsc \
    yamllint";
const SHELLS: &str = ". bash dash eval fish iex invoke-expression ksh powershell pwsh sh source zsh";
const INTERPRETERS: &str = "Rscript bun deno lua node perl php py python ruby ts-node tsx";
/// These programs run the program that their first operand names.
const RUNNERS: &str = "bunx npx pnpx uvx";
/// Where one of these follows another program, it is seldom that program's own subcommand.
const LAUNCHED: &str = "awk cargo curl docker find git make npm rsync scp sed ssh sudo wget xargs";
/// The options of a runner or an interpreter that take no value and name no code.
const PLAIN_OPTIONS: &str = "--frozen --no-install --no-sync --quiet --silent --yes -B -q -u -y";

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own == word)
}

/// Returns a program's name without its folder or version: `python` for `/usr/bin/python3.12`.
fn name_of(program: &str) -> &str {
    let name = base_name(program);
    let name = name.strip_suffix(".exe").unwrap_or(name);
    let bare = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if has(INTERPRETERS, bare) || bare == "pip" { bare } else { name }
}

fn is_subcommand(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_lowercase())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
}

/// The verb may be part of a longer name, as in `delete-bucket` and `db:drop`.
fn is_exact_verb(word: &str) -> bool {
    has(EXACT_VERBS, word) || word.split(['-', '_', ':']).any(|part| part.len() > 3 && has(EXACT_VERBS, part))
}

/// Returns how many words a prefix rule for `command` must name, or `None` if only the exact command is fit to offer.
pub(super) fn length(command: &SimpleCommand) -> Option<usize> {
    let start = command.programs.iter().copied().find(|&start| start >= command.harmless)?;
    let words: Vec<_> = command.words[start..].iter().map(|word| &*word.text).collect();
    let is_last = command.programs.last() == Some(&start);
    // The tables know this program, and have refused these options.
    let takes_files =
        is_last && !matches!(name_of(words[0]), "chmod" | "git") && command.files.iter().any(|file| !file.is_a_guess);
    // The help of a group, such as `tool repo --help`, must not allow all of the group.
    if command.needs_exact_rule || takes_files || words.iter().any(|word| matches!(*word, "--help" | "-h")) {
        return None;
    }
    let options = command.subcommand.filter(|_| is_last).map_or(0, |at| at - start - 1);
    let words: Vec<_> = words[..1].iter().chain(&words[1 + options..]).copied().take(MAX_WORDS).collect();
    let length = of_program(&words).filter(|&length| length == 1 || !ends_before_code(&words[..length]))?;
    // The rule must go on to name the program behind a wrapper.
    let end = start + options + length;
    command.programs.iter().all(|&program| program < end).then_some(end)
}

/// Returns whether the words end in another program that would take any code or target, as `conda run python` does.
fn ends_before_code(named: &[&str]) -> bool {
    let last = named.last().map_or("", |word| name_of(word));
    [SHELLS, INTERPRETERS, RUNNERS, LAUNCHED].iter().any(|list| has(list, last)) && last != "."
}

/// No prefix is longer than this, which also bounds the depth of runners within runners.
const MAX_WORDS: usize = 12;

/// `words` starts with a program.
fn of_program(words: &[&str]) -> Option<usize> {
    let (name, arguments) = (name_of(words.first()?), &words[1..]);
    let subcommands = arguments.iter().take_while(|word| is_subcommand(word)).count();
    let named = |count: usize| {
        (count > 0 && count <= subcommands && !arguments[..count].iter().any(|word| is_exact_verb(word)))
            .then_some(1 + count)
    };
    let after = |count: usize, rest: fn(&[&str]) -> Option<usize>| {
        let count = count + words[count..].iter().take_while(|word| has(PLAIN_OPTIONS, word)).count();
        Some(count + rest(&words[count..])?)
    };
    match (name, arguments.first().copied().unwrap_or_default()) {
        ("source" | ".", _) => after(1, of_script),
        ("chmod", "+x") => Some(2),
        ("cargo", "watch") => None,
        _ if has(EXACT_PROGRAMS, name) => None,
        _ if has(SINGLE_PURPOSE, name) => Some(1),
        _ if has(RUNNERS, name) => after(1, of_package),
        ("uv" | "poetry" | "pipenv" | "pdm" | "hatch" | "pipx", "run")
        | ("npm" | "pnpm" | "yarn" | "bundle" | "bun", "exec" | "dlx" | "x") => after(2, of_package),
        ("docker" | "podman" | "docker-compose" | "kubectl", _) if arguments[..subcommands].contains(&"run") => None,
        (_, "run") | ("deno", "task") if !has(GROUPED_PROGRAMS, name) => after(2, of_script),
        ("uv", "tool") if arguments.get(1) == Some(&"run") => after(3, of_package),
        ("yarn", "workspace") => named(3),
        ("bun" | "deno", verb) if subcommands > 0 => named(if has(LEAF_VERBS, verb) { 1 } else { subcommands.min(3) }),
        _ if has(INTERPRETERS, name) || has(SHELLS, name) => after(1, of_script),
        ("git", verb) if has(EXACT_IN_GIT, verb) => None,
        ("git", verb) if has(GIT_GROUPS, verb) => {
            named(2).filter(|_| !matches!(words[2], "run" | "foreach" | "expire"))
        }
        ("git", _) => (subcommands > 0).then_some(2),
        ("gcloud" | "az", _) => named(subcommands.max(3)),
        _ if has(GROUPED_PROGRAMS, name) => named(2),
        (_, group) if has(GROUPS, group) => named(2),
        (_, verb) if has(FLAT_PROGRAMS, name) && has(LEAF_VERBS, verb) => named(1),
        // A script of the project is named in full, as it is behind its interpreter.
        _ if subcommands == 0 && is_script(words[0]) => Some(1),
        // Nothing tells which of an unknown program's words are subcommands, so all that may be are named.
        _ => named(subcommands.min(3)),
    }
}

fn is_script(program: &str) -> bool {
    program.contains('/') && base_name(program).contains('.')
}

/// `words` starts with what a runner starts.
fn of_package(words: &[&str]) -> Option<usize> {
    of_program(words.first().filter(|name| !name.starts_with('-')).and(Some(words))?)
}

/// `words` starts with an interpreter's script, or with `-m` and a module.
fn of_script(words: &[&str]) -> Option<usize> {
    match words {
        ["-m", module @ ..] => Some(1 + of_package(module)?),
        [script, ..] if script.starts_with(['-', '+']) || script.starts_with("/dev/") => None,
        [script, verb, ..] if is_exact_verb(script) || is_exact_verb(verb) => None,
        [_, verb, ..] if is_subcommand(verb) => Some(2),
        [script, ..] => (!is_exact_verb(script)).then_some(1),
        [] => None,
    }
}

/// Returns the name and the arguments of the program in `text`, after any assignments and common wrappers.
fn program_in(text: &str) -> Option<(&str, Vec<&str>)> {
    let leads = |word: &&str| {
        has("command do doas else env exec nice nohup sudo then time timeout", base_name(word))
            || word.contains('=')
            || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    let mut words = text.split_whitespace().map(|word| word.trim_matches(['"', '\''])).skip_while(leads);
    Some((name_of(words.next()?), words.collect()))
}

/// Returns whether the next word after `text` would be an interpreter's program.
pub(super) fn awaits_program(text: &str) -> bool {
    program_in(text).is_some_and(|(name, arguments)| {
        (has(SHELLS, name) || has(INTERPRETERS, name)) && arguments.iter().all(|word| word.starts_with('-'))
    })
}

/// Returns whether the command in `text` runs what it reads from its standard input.
pub(super) fn takes_program_from_input(text: &str) -> bool {
    program_in(text).is_some_and(|(name, arguments)| {
        let mut operands = arguments.iter().filter(|word| !word.starts_with('-') || **word == "-");
        let is_shell = has(SHELLS, name);
        match name {
            "ssh" => operands.nth(1).is_none_or(|command| has(SHELLS, name_of(command))),
            _ if is_shell && arguments.contains(&"-s") => true,
            _ if is_shell || has(INTERPRETERS, name) => {
                operands.next().is_none_or(|file| matches!(*file, "-" | "/dev/stdin"))
            }
            _ => false,
        }
    })
}
