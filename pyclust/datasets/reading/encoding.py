"""From a text file's bytes to UTF-8."""

import codecs
import io
import re
from itertools import filterfalse, islice

# A table has too few words to tell more than these apart.
_LIKELY = ("utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252")
_SAMPLED_LINES = 1000
_CURE = "Save it as CSV in UTF-8, or name its encoding, as with --encoding big5 or cp1251."


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text without a byte-order mark, and a note if its encoding is only a guess."""
    notes = []
    if encoding or not data.isascii():
        used = encoding or _guess(data)
        try:
            data = data.decode(used).encode().removeprefix(codecs.BOM_UTF8)
        except UnicodeError:
            raise ValueError(f"this is not {used} text. {_CURE}") from None
        except LookupError:
            raise ValueError(f"{used!r} is not a known encoding.") from None
        if not encoding and not used.lower().startswith("utf"):
            notes.append(f"Read as {used}, which is a guess. If text is garbled, pass --encoding.")
    if (at := data.find(b"\0")) >= 0:
        line = data.count(b"\n", 0, at) + 1
        raise ValueError(f"line {line} holds a NUL character, which is not text. {_CURE}")
    return data, notes


def _guess(data: bytes) -> str:
    """chardet is given only the words that are not ASCII. Among digits it misreads 北京."""
    import chardet

    lines = islice(filterfalse(bytes.isascii, io.BytesIO(data)), _SAMPLED_LINES)
    words = filterfalse(bytes.isascii, re.split(rb"[\x00-/;]+", b"".join(lines)))
    sample = b" ".join(dict.fromkeys(words))
    return chardet.detect(sample, include_encodings=_LIKELY)["encoding"] or "utf-8"
