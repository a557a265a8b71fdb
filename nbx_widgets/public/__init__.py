"""The objects that users hold. docs/reference.md lists their members."""
