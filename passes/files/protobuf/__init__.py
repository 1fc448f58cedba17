"""Protobuf messages without generated classes, so that fields from any release pass through."""

from passes.files.protobuf.message import EMPTY, Message, Value, map_entry
from passes.files.protobuf.text_reader import parse
from passes.files.protobuf.text_writer import render

__all__ = ["EMPTY", "Message", "Value", "map_entry", "parse", "render"]
