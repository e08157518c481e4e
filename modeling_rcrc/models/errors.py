"""The error that a user can fix."""


class InputError(ValueError):
    """A file, setting or question cannot be used. The message names the bad value and the fix, in one line."""
