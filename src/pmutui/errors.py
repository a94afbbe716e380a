"""The failures that a user is told about, split by whose fault they are."""


class PmutuiError(Exception):
    """A failure whose message is written for the user."""


class InputError(PmutuiError):
    """A bad argument, configuration or input file."""


class BoardError(PmutuiError):
    """A board, its emulator or its console failed."""


class LinkError(BoardError):
    """The connection to the console could not be made, or has ended."""


class BoardResetError(BoardError):
    """The board started again from the beginning."""


class SilenceError(BoardError):
    """The link is up, but the board does not answer."""


class OperatingSystemError(BoardError):
    """The console belongs to an operating system, which is never typed at."""
