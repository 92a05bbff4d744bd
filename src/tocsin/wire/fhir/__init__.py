"""FHIR R4 in JSON."""

from tocsin.wire.fhir.resources import fhir_records

__all__ = ["fhir_records"]
