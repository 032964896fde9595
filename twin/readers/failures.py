"""Whatever goes wrong inside a file becomes one message that names the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from geartwin.file_checks import check_file
from geartwin.simulation.errors import InputError


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Put the file's name before an InputError, and turn a library's complaint about the file into one."""
    check_file(path)
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not text in UTF-8. Save it as CSV UTF-8.") from None
    except (MemoryError, PermissionError, ImportError):
        raise
    except Exception as error:  # the format libraries raise anything from struct.error to a bare Exception
        reason = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise InputError(f"{path} is damaged, or not what its ending says ({reason:.200}). Export it again.") from error


@contextmanager
def blaming(file: Path) -> Iterator[None]:
    """Puts a file's name before a complaint that was found only when its content was used."""
    try:
        yield
    except InputError as error:
        raise error if str(file) in str(error) else InputError(f"{file}: {error}") from None
