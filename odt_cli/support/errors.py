"""The one exception that users are meant to see."""


class InputError(ValueError):
    """Bad input or usage. The message is one line that names the cause; the command exits with 2."""
