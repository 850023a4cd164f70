//! What it means to assign to a variable, by its name.

use super::syntax::leading_name;
use crate::limits;

/// Setting one of these changes how a shell reads later words, or makes it evaluate or run the value.
const SPECIAL: &str = "ARGV0 CDPATH DIRSTACK ENV ERRNO EXECIGNORE FUNCNAME FUNCNEST GLOBIGNORE GLOBSORT GROUPS HISTCHARS \
    HISTCMD HOME IFS KEYBOARD_HACK LANG LC_ALL LC_COLLATE LC_CTYPE MODULE_PATH NULLCMD POSIXLY_CORRECT PROMPT PROMPT4 \
    PROMPT_COMMAND PS0 PS1 PS4 PWD READNULLCMD SHELLOPTS STTY TMPPREFIX USERNAME ZDOTDIR aliases builtins cdpath commands \
    dirstack fpath functions galiases histchars mapfile module_path modules nameddirs options parameters prompt4 saliases";
/// A shell evaluates what is assigned to one of these as arithmetic, which can run code.
const INTEGERS: &str = "ARGC BAUD COLUMNS DIRSTACKSIZE EGID EUID GID HISTSIZE KEYTIMEOUT LINENO LINES LISTMAX LOGCHECK \
    MAILCHECK OPTIND PERIOD PPID RANDOM REPORTMEMORY REPORTTIME SAVEHIST SECONDS SHLVL SRANDOM TMOUT TRY_BLOCK_ERROR \
    TRY_BLOCK_INTERRUPT TTYIDLE UID ZLE_RPROMPT_INDENT ZSH_SUBSHELL";
/// A shell sets these by itself, or ties them to another variable, so they need not keep what is assigned.
const VOLATILE: &str = "_ COPROC EPOCHREALTIME EPOCHSECONDS FIGNORE FPATH MAILPATH MANPATH MAPFILE MATCH MBEGIN MEND OLDPWD \
    OPTARG PATH PIPESTATUS PROMPT2 PROMPT3 PS2 PS3 PSVAR REPLY RPROMPT RPROMPT2 RPS1 RPS2 WATCH ZSH_EVAL_CONTEXT \
    argv errnos fignore funcfiletrace funcsourcetrace funcstack functrace history \
    historywords jobdirs jobstates jobtexts keymaps mailpath manpath match mbegin mend patchars pipestatus psvar reply \
    reswords signals status termcap terminfo userdirs usergroups watch widgets";
/// Programs read these, although their names are in lower case. Zsh ties the first three to names in upper case.
const READ_BY_PROGRAMS: &str = "mailpath manpath path prompt";
/// Scripts commonly use these for themselves, although their names are in upper case.
const SCRATCH: &str = "BASE BRANCH COUNT DATE DEST DIR DST END FILE FILES FOLDER LINE LOG NAME OUT OUTPUT PID PROJECT REPO \
    RESULT ROOT SRC START TARGET TOTAL URL";

fn is_among(names: &str, name: &str) -> bool {
    names.match_indices(name).any(|(at, _)| {
        (at == 0 || names[..at].ends_with(' '))
            && names[at + name.len()..].bytes().next().is_none_or(|next| next == b' ')
    })
}

/// Returns whether assigning `value` to `name` has effects that the walk cannot follow. `None` is a value that is not
/// known. Text that is no plain name counts too, since a subscript can run code.
pub(super) fn is_special(name: &str, value: Option<&str>) -> bool {
    let is_number = value.is_some_and(|value| value.bytes().all(|byte| byte.is_ascii_digit()));
    let is_locale = name == "LANG" || name.starts_with("LC_");
    name.is_empty()
        || name.len() > limits::SHELL_NAME_BYTES
        || leading_name(name) != name
        || ["BASH", "dis_", "functions_", "zsh_"].iter().any(|prefix| name.starts_with(prefix))
        || (is_among(SPECIAL, name) && !(is_locale && value.is_some_and(is_plain_locale)))
        || (is_among(INTEGERS, name) && !is_number)
}

/// Other encodings change how text splits into characters.
fn is_plain_locale(name: &str) -> bool {
    matches!(name, "C" | "POSIX") || (name.ends_with(".UTF-8") && !name.contains('/'))
}

/// Returns whether reading the variable gives what was last assigned to it.
pub(super) fn keeps_its_value(name: &str) -> bool {
    !is_among(VOLATILE, name) && !is_among(INTEGERS, name)
}

/// Returns whether the variable belongs to the command line alone. By convention, programs read only names in upper case.
pub(super) fn is_private(name: &str) -> bool {
    (!name.contains(|c: char| c.is_ascii_uppercase()) || is_among(SCRATCH, name))
        && !name.ends_with("_proxy")
        && !["npm_", "pnpm_", "yarn_"].iter().any(|prefix| name.starts_with(prefix))
        && !is_among(READ_BY_PROGRAMS, name)
}

/// Returns whether every shell gives a number for this parameter.
pub(super) fn is_always_number(name: &str) -> bool {
    matches!(name, "?" | "$" | "#" | "!" | "RANDOM" | "SECONDS" | "LINENO")
}

/// Returns whether the variable is known to hold no secret.
pub(super) fn is_public(name: &str) -> bool {
    matches!(name, "HOME" | "OLDPWD" | "OSTYPE" | "PATH" | "PIPESTATUS" | "PWD" | "SHELL" | "TMPDIR" | "USER")
}
