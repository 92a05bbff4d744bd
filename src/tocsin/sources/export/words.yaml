# What the words in an export's cells mean. Each is a pattern that is looked for in any case.

retracted: 'error|erroneous|retract|delet|cancel|invalid|reject|\bvoid'
# HL7's codes for it. In a wide table, a lone letter may as well be the patient's status.
retracted_code: '^[DWX]$'
corrected: 'correct|amend|revis|modif|^C$'

# A specimen with a digit in it is an accession number, which says nothing.
blood: 'blood|serum|plasma|arter|ven[oi]|capill|\d|^(art|ven|cap|bld[avc]?|ser|plas|wb|ser/plas|[spbav])\.?$'
not_blood: 'urin|csf|spinal|cord|fluid|pleura|periton|ascit|stool|dialys'
not_arterial: 'ven[oi]|capill|^(ven|cap|bld[vc]|v)\.?$'

care_unit: 'icu\b|\b(ccu|hdu|itu|pcu|pacu|sdu|amu|ed|er|a&e)\b|ward|floor|care|emergency|med|surg|cardi|neuro|onco|tele|step.?down|north|south|east|west|^\d+ ?[a-z]{1,2}$'

untestable: '^(1? ?T|V ?T|NT|ETT?|1? ?ETT|intubated|not testable|no response.ETT)$'

"yes": '^(1(\.0)?|y|yes|true|died|dead|expired)$'
"no": '^(0(\.0)?|n|no|false|alive)$'
in_ed: '^(e|ed|er|emer|a&e)$|emergency'
in_ward: '^(i|ip|imp)$|ward|floor|in.?patient|med.?surg|step.?down'
in_icu: 'icu\b|\b(itu|ccu)\b|intensive|critical'
