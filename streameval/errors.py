"""The exceptions and warnings that streameval raises."""

import logging
import warnings


class Option(str):
    """A setting's name within a message. Each front end spells it as its users type it."""

    __slots__ = ()


class Offer(dict[str, object]):
    """Settings with their values within a message, as a way out. They are spelt likewise."""

    def __str__(self) -> str:
        """Give them as keywords of Python."""
        return ", ".join(f"{name}={value!r}" for name, value in self.items())


class StreamEvalError(Exception):
    """Base of every error that the user's input causes.

    Its arguments are the parts of its message, and each setting that it names is a part of its own.

    Attributes:
        setting: The setting at fault, by its name in Python, or None. Unless it is given, that is
            the first one in the message.
    """

    def __init__(self, *parts: object, setting: str | None = None) -> None:
        super().__init__(*parts)
        named = (str(part) for part in parts if isinstance(part, Option))
        self.setting = setting or next(named, None)

    def __str__(self) -> str:
        """Give the message, with the settings spelt as in Python."""
        return _in_python(self.args, self.setting)


class SettingError(StreamEvalError, ValueError):
    """A rule, a monitor or a run was given a setting that cannot work."""


class EventError(StreamEvalError, ValueError):
    """An event or a batch was refused, and the monitor is as it was."""


class InputError(StreamEvalError, ValueError):
    """A file, a stream or a table cannot be read as it stands."""


class EmptyInputError(InputError):
    """A source has no rows."""


class NotFoundError(StreamEvalError, KeyError):
    """There is no such vertex, or no cluster with that id."""


class WrongTypeError(StreamEvalError, TypeError):
    """An argument is of a type that cannot work."""


class BusyError(StreamEvalError, RuntimeError):
    """A monitor was called from within one of its own calls."""


class PassingError(InputError):
    """Trouble outside the input, which a restart may cure."""


class VerificationError(AssertionError):
    """The monitor disagrees with a computation from scratch: a fault in streameval itself."""


class ExpectationError(AssertionError):
    """A scenario's expectations did not hold. The message gives each, with its file and line."""


class StreamEvalWarning(UserWarning):
    """Something works, but probably not as the user intends. It has parts, as an error has."""

    def __str__(self) -> str:
        """Give the message, with the settings spelt as in Python."""
        return _in_python(self.args, None)


def warn(*parts: object) -> None:
    """Issue a `StreamEvalWarning`."""
    warnings.warn(StreamEvalWarning(*parts), stacklevel=3)


def inform(message: str) -> None:
    """Log what the command line prints beside the results, such as the layout in use."""
    logging.getLogger("streameval").info("%s", message)


def _in_python(parts: tuple[object, ...], setting: str | None) -> str:
    text = ""
    for part in parts:
        # Unless it is the sentence's subject, a name such as `every` passes for a plain word.
        is_subject = text in ("", f"{setting} and ")
        text += f"'{part}'" if isinstance(part, Option) and not is_subject else str(part)
    return text
