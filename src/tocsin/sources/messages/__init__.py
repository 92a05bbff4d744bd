"""Files of FHIR resources and HL7 v2 messages."""
