"""Text files as people save them."""

import codecs
import io
import json
import re


def decode_text(data: bytes, errors: str = "backslashreplace") -> str:
    """UTF-8 or UTF-16, with any line ending. Another encoding's byte, as in a Latin-1 comment, shows as \\xe9."""
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors).read()


def encode_like(text: str, original: bytes) -> bytes:
    """Undoes `decode_text`, so that saving a file changes only what was edited."""
    encoding = json.detect_encoding(original)
    before = original.decode(encoding, "replace")
    text = text.replace("\n", "\r\n") if "\r" in before else text
    if original.startswith(codecs.BOM_UTF16_BE):
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
    data = codecs.encode(text, encoding)
    if "\N{REPLACEMENT CHARACTER}" not in before:
        return data
    return re.sub(rb"\\x([89a-f][0-9a-f])", lambda escape: bytes.fromhex(escape[1].decode()), data)
