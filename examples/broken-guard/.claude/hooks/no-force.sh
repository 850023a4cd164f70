# Meant to refuse a forced push. It has a fault on purpose, as has its matcher: docs/cli.md finds both.
if grep -q -e --force; then
  echo "Do not force a push." >&2
  exit 1
fi
