//! What `--help` says after the options.

pub const MAIN: &str = r#"Examples:
  agentcore check                                      find faults in this project's set-up
  agentcore explain Bash 'git push -f'                 see which rules and hooks a call meets
  agentcore authorize Bash 'rm -r .' --trust trusted   run its hooks too
  agentcore test guards.jsonl                          keep it so: `agentcore test --help` shows a case

No command runs a hook or server until --trust or your answer to `review` allows it, except `test`.
Exit status: 0 done, and allowed; 1 the answer is no; 2 the request could not be served."#;

pub const CHECK: &str = "Examples:
  agentcore check                          this project, with your own and the managed settings
  agentcore check . --strict               for CI: only the repository's files, and warnings fail too
  agentcore check plugins/* skills/deploy  plugins, and one skill
  agentcore check --allow skill-format     leave out one kind of finding
  agentcore check --explain dead-matcher   say what a code means

Exit status: 1 if there is an error, or with --strict a warning.";

pub const EXPLAIN: &str = r#"Examples:
  agentcore explain Bash 'git add -A && git push' --trust trusted
  agentcore explain Read '{"file_path": ".env"}'
  agentcore explain WebFetch '{"url": "https://example.com"}'

Hooks are listed and taken to say nothing. `authorize` runs them."#;

pub const AUTHORIZE: &str = r#"Examples:
  agentcore authorize Bash 'rm -rf build' --trust trusted
  agentcore authorize Write '{"file_path": ".env", "content": ""}' --trust trusted

The hooks run, and the tool does not. A hook reads the call as JSON on stdin. To deny it, the hook exits with 2 and
gives its reason on stderr. Any other code but 0 is a failure of the hook, and no denial."#;

pub const TEST: &str = r#"A file holds cases, each a JSON object, usually one a line:
  {"name": "no force push", "call": {"tool": "Bash", "input": {"command": "git push -f"}}, "expect": {"decision": "deny"}}
  {"name": "no keys in prompts", "event": {"name": "UserPromptSubmit", "input": {"prompt": "AKIA"}}, "expect": {"blocked": true}}
  {"name": "notes", "skill": {"name": "release-notes", "args": "1.2"}, "expect": {"text_has": ["1.2"]}}

Hooks really run, as trusted unless you give --trust. Tools do not. A case runs in this project, unless it has "files":
then it gets a fresh home/, project/ and managed/ with just those, as in "files": {"project/.claude/settings.json": {…}}.

"expect" takes, for a
  call    decision (allow, ask or deny), input, stopped, reason_has, context_has, context_lacks
  event   blocked, stopped, reason_has, context_has, context_lacks
  skill   error, text_has, text_lacks, listing_has, listing_lacks, decisions (of the calls in "then")
  any     files_exist, files_absent, file_lines

Examples:
  agentcore test guards.jsonl
  agentcore test cases/*.jsonl --only push --junit report.xml"#;

pub const REVIEW: &str = "Examples:
  agentcore review --cwd ~/src/someone-elses      on a terminal, it asks for your answer
  agentcore review --approve                      later commands here need no --trust
  agentcore authorize Bash ls --approved DIGEST   trusted only while the review stays the same";

pub const LIST: &str = "Examples:
  agentcore list
  agentcore list hooks --trust trusted";

pub const EMIT: &str = r#"Examples:
  agentcore emit SessionStart '{"source": "startup"}' --trust trusted
  agentcore emit UserPromptSubmit '{"prompt": "deploy it"}' --trust trusted"#;

pub const SKILL: &str = "Example:
  agentcore skill release-notes --args '1.2 beta' --trust trusted";

pub const CALL: &str = r#"Example:
  agentcore call mcp__notes__search '{"text": "exports"}' --trust trusted --yes"#;

pub const COMPLETIONS: &str = "Examples:
  source <(agentcore completions bash)
  agentcore completions zsh > ~/.zfunc/_agentcore
  agentcore completions fish > ~/.config/fish/completions/agentcore.fish";
