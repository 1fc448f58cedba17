"""Protobuf's text format in its usual layout: ASCII, a field on each line, two spaces a level."""

from passes._support.cancelling import checkpoint
from passes.files.protobuf.message import Message

_ESCAPES = {
    **{byte: f"\\{byte:03o}" for byte in range(256) if not 32 <= byte < 127},
    **{ord(plain): f"\\{letter}" for plain, letter in zip("\n\r\t\"'\\", "nrt\"'\\", strict=True)},
}


def render(message: Message) -> str:
    return _text(message, "")


def _text(message: Message, indent: str) -> str:
    checkpoint()
    lines = []
    for name, values in message.fields.items():
        for value in values:
            if isinstance(value, Message):
                lines.append(f"{indent}{name} {{\n{_text(value, indent + '  ')}{indent}}}\n")
            elif isinstance(value, bytes):
                lines.append(f'{indent}{name}: "{value.decode("latin-1").translate(_ESCAPES)}"\n')
            else:
                lines.append(f"{indent}{name}: {value}\n")
    return "".join(lines)
