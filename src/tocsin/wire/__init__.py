"""FHIR and HL7 v2, one message at a time, for files and live feeds alike."""
