"""The exceptions that users are meant to see."""

_ON_THE_COMMAND_LINE = {"costs": "cost"}


class InputError(ValueError):
    """Bad input or usage. The message is one line that names the cause; the command exits with 2."""


class OptionError(InputError):
    """A bad option. Each interface may put its own name for `option` in front of `complaint`."""

    def __init__(self, option: str, complaint: str) -> None:
        super().__init__(option, complaint)
        self.option = option  # as a Python identifier, such as min_support
        self.complaint = complaint

    def __str__(self) -> str:
        return f"{_ON_THE_COMMAND_LINE.get(self.option, self.option.replace('_', '-'))} {self.complaint}"
