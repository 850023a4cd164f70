//! Builds the arguments that run a hook's or a skill's text in a shell.

use crate::platform;
use crate::settings::Environment;
use crate::source::Owner;

/// PowerShell runs this before the text. It would otherwise read and write in the system's code page.
///
/// `${CLAUDE_PROJECT_DIR}` names a PowerShell variable and not an environment variable, so we define that variable.
const PROLOGUE: &str = "\
    $OutputEncoding = [Text.UTF8Encoding]::new($false); \
    try { [Console]::InputEncoding = $OutputEncoding; [Console]::OutputEncoding = $OutputEncoding } catch {}; \
    $CLAUDE_PROJECT_DIR = $env:CLAUDE_PROJECT_DIR; \
    $CLAUDE_PLUGIN_ROOT = $env:CLAUDE_PLUGIN_ROOT; \
    $CLAUDE_PLUGIN_DATA = $env:CLAUDE_PLUGIN_DATA";

/// PowerShell runs this after the text, so that it exits as `sh` would.
///
/// By itself, `pwsh -Command` exits with 1 for every failure. That would hide a script's `exit 2`, and it would make a
/// script that cannot start (127 or 126) look like one that ran.
const EPILOGUE: &str = "\
    if (-not $?) { \
        if ($LASTEXITCODE) { exit $LASTEXITCODE }; \
        if ($Error[0].Exception -is [Management.Automation.CommandNotFoundException]) { exit 127 }; \
        if ($Error[0].Exception -is [Management.Automation.PSSecurityException]) { exit 126 }; \
        if ($Error[0].Exception -is [Management.Automation.ScriptRequiresException]) { exit 126 }; \
        if ($Error[0].CategoryInfo.Category -eq 'ParserError') { exit 126 }; \
        exit 1 \
    }";

/// PowerShell takes each of these characters for a single quote.
const SINGLE_QUOTES: [char; 5] = ['\'', '\u{2018}', '\u{2019}', '\u{201a}', '\u{201b}'];

/// Returns the arguments that run `text` in PowerShell, with input and output in UTF-8.
pub(crate) fn powershell(text: &str, environment: &Environment, owner: Owner) -> Vec<String> {
    // The text is compiled apart from the prologue, so that it may start with `using` and a syntax error can be caught.
    let double = |text: String, quote: &char| text.replace(*quote, &format!("{quote}{quote}"));
    let quoted = SINGLE_QUOTES.iter().fold(format!("{text}\n\n{EPILOGUE}"), double);
    // PowerShell would fill `$input` before the prologue has set the encoding, so we pipe the lines in ourselves.
    let uses_input = text.to_lowercase().split("$input").skip(1).any(|rest| !rest.starts_with(is_in_name));
    let input = if uses_input { "[Console]::In.ReadToEnd().TrimEnd() | " } else { "" };
    let script = format!(
        "{PROLOGUE}; \
         try {{ $agentcoreScript = [scriptblock]::Create('{quoted}') }} catch {{ Write-Error $_; exit 126 }}; \
         {input}& $agentcoreScript"
    );
    let bypasses = !environment.is_on("CLAUDE_CODE_POWERSHELL_RESPECT_EXECUTION_POLICY", owner);
    let mut arguments = vec![platform::powershell_program(), "-NoProfile", "-NonInteractive"];
    arguments.extend(["-ExecutionPolicy", "Bypass"].into_iter().filter(|_| bypasses));
    arguments.into_iter().chain(["-Command", &script]).map(String::from).collect()
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Returns the arguments that run `text` in `sh`, or in PowerShell on a system that has no `sh`.
pub(crate) fn default(text: &str, environment: &Environment, owner: Owner) -> Vec<String> {
    platform::posix_shell(text).unwrap_or_else(|| powershell(text, environment, owner))
}
