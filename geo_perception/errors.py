"""The one exception that stands for a user's mistake."""


class InputError(ValueError):
    """Bad input or configuration. The message is one line: what was found, expected, and what to do."""
