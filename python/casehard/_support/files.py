import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from casehard._support.errors import InputError
from casehard._support.types import PathLike


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only once it is wholly written."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file.")
    partial = target.with_name(f".{os.urandom(6).hex()}.partial{target.suffix}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}.") from None
    finally:
        if partial.exists():
            partial.unlink()


def write_text(path: PathLike, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make {folder}: {error.strerror}.") from None


def existing_file(path: PathLike, most_megabytes: int) -> Path:
    """Check that an input file can be read, and is within the size that its reader takes."""
    file = Path(path)
    if not file.is_file():
        raise InputError("there is no such file.")
    if not os.access(file, os.R_OK):
        raise InputError("no permission to read this file.")
    if (megabytes := file.stat().st_size / 1e6) > most_megabytes:
        raise InputError(f"the file has {megabytes:.0f} MB; the limit is {most_megabytes} MB.")
    return file
