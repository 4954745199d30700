"""What can go wrong in the lab."""


class LabError(Exception):
    """The message gives the cause and, where there is one, the remedy."""


class LabUnavailable(LabError):
    """No guest can boot on this host."""


class LabTimeout(LabError):
    """Something did not happen in the time allowed."""


class CommandFailed(LabError):
    """A guest command failed, or ended before it printed what was expected."""
