#!/bin/sh
# Refuses a commit on main. Until this folder is a repository of its own (`git init`), it counts as being on main.
cd "$CLAUDE_PROJECT_DIR" || exit 2
if [ ! -e .git ] || [ "$(git branch --show-current)" = main ]; then
  echo "Do not commit on main. Make a feature branch first." >&2
  exit 2
fi
