"""HL7 version 2, in its usual form with bars and carets."""

from tocsin.wire.hl7v2.messages import MAX_MESSAGE_CHARACTERS, hl7_records

__all__ = ["MAX_MESSAGE_CHARACTERS", "hl7_records"]
