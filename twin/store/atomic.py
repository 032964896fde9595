"""Outputs that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from geartwin.file_checks import check_output


def publish(finished: Path, path: Path) -> None:
    """Put a finished file in its place, once it is safely on disk."""
    with finished.open("rb+") as file:
        os.fsync(file.fileno())
    finished.replace(path)


@contextmanager
def whole_file(path: str | Path) -> Iterator[Path]:
    """Yields a temporary path with the same name, which replaces `path` if the block ends without an error."""
    path = Path(path)
    check_output(path)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
        yield Path(folder, path.name)
        publish(Path(folder, path.name), path)
