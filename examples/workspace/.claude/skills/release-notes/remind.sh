#!/bin/sh
# Adds a reminder for the model to every `git tag`, once the skill has been invoked.
echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "additionalContext": "Tags start with v, as in v1.2.0."}}'
