from pathlib import Path

from casehard._support.errors import InputError


def read_text(file: Path) -> str:
    """Text as Windows, spreadsheets and editors save it."""
    from charset_normalizer import from_path

    decoded = from_path(
        file, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1, language_threshold=1
    ).best()
    if decoded is None:
        raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(decoded)
