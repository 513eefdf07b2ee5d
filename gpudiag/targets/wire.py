"""Messages between the program and a worker: MessagePack behind a length."""

from typing import IO

import msgspec

OPEN_SECONDS = 30  # for the first message


def send(pipe: IO[bytes], message: object) -> None:
    body = msgspec.msgpack.encode(message)
    pipe.write(len(body).to_bytes(8, "little"))
    pipe.write(body)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    """Raises EOFError once the other side is gone."""
    length = int.from_bytes(pipe.read(8), "little")
    body = pipe.read(length)
    if not length or len(body) < length:
        raise EOFError
    return body
