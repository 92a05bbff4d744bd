"""What an electronic health record can ask for: CDS Hooks cards, and FHIR RiskAssessments."""
