# What the words in an export's cells mean. Each is a pattern that is looked for in any case.

retracted: 'error|erroneous|retract|delet|cancel|invalid|reject|\bvoid'
# HL7's codes for it. In a wide table, a lone letter may as well be the patient's status.
retracted_code: '^[DWX]$'
corrected: 'correct|amend|revis|modif|^C$'

# A specimen with a digit in it is an accession number, which says nothing.
blood: 'blood|serum|plasma|arter|ven[oi]|capill|\d|^(art|ven|cap|bld[avc]?|ser|plas|wb|ser/plas|[spbav])\.?$'
not_blood: 'urin|csf|spinal|cord|fluid|pleura|periton|ascit|stool|dialys|sputum|wound|swab|\btip\b|respirat|tissue|lavage'
not_arterial: 'ven[oi]|capill|^(ven|cap|bld[vc]|v)\.?$'

care_unit: 'icu\b|\b(ccu|hdu|itu|pcu|pacu|sdu|amu|ed|er|a&e)\b|ward|floor|care|emergency|med|surg|cardi|neuro|onco|tele|step.?down|north|south|east|west|^\d+ ?[a-z]{1,2}$'

untestable: '^(1? ?T|V ?T|NT|ETT?|1? ?ETT|intubated|not testable|no response.ETT)$'

"yes": '^(1(\.0)?|y|yes|true|died|dead|expired)$'
"no": '^(0(\.0)?|n|no|false|alive|off)$'
in_ed: '^(e|ed|er|emer|a&e)$|emergency'
in_ward: '^(i|ip|imp)$|ward|floor|in.?patient|med.?surg|step.?down'
in_icu: 'icu\b|\b(itu|ccu)\b|intensive|critical'

# Drugs.
not_given: '\bnot\b|\bun(given|admin)|cancel|error|\bheld\b|hold|withh[eo]ld|refus|declin|miss|omit|skip|delet|\bvoid|^(due|pending|draft|planned|0|n|no|false)$|not_|not(given|done|admin)'
given: 'given|administered|complete|infusing|new bag|^(1|y|yes|true)$'
ordered: 'order|prescri|\brx\b'
prophylaxis: 'proph|ppx|peri.?op|pre.?op'
concentration: '/\s*[dm]?l$'

# Cultures.
no_growth: '\bno\b.*(growth|organism|isolat|pathogen)|negativ(e|$)\W*($|at|after|to|for|final)|not (detected|isolated)|sterile|^(neg|ng|ngtd|none)\b'
growth: 'positive|^pos\b|growth|isolated|detected|\bcfu\b|cocc|bacill|bacter|monas|\bcoli\b|klebsiella|proteus|serratia|candida|yeast|staph|strep|aureus|m[rs]sa|vre|ha?emophilus|clostrid|salmonella|listeria|neisseria|\brods\b'
pending: 'pending|in progress|see (comment|note)'
number: '^[<>]?\s*\d*[.,]?\d+$'

# Diagnoses.
icd: '^([a-z]\d[\dab]\.?\w{0,4}|\d{3}\.?\d{0,2}|\d{6,18})(\s|$)'
lettered_icd: '^[a-z]\d[\dab]\.?\w{0,4}$'

# In the name of a file, a sheet or a column.
of_stays: 'stay|encounter|visit|admission|episode|patient|demograph|cohort'
of_measurements: 'vital|lab|obs|measure|flowsheet|chart'
of_drugs: 'drug|med|antibio|abx|mar\b|infusion|prescri'
of_cultures: 'cultur|micro|\bb?cx\b'
of_blood_cultures: 'blood.?(cultur|cx)|cultures?.?blood|(\b|_)bcx(\b|_)'
of_diagnoses: 'diagnos|icd|dx'
