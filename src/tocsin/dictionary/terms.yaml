# Free text sorted into the few kinds that definitions ask about. Each kind has a pattern, which is looked for
# in any case. The first that is found wins.

route:
  # Short forms count only alone: within a drug's name, OD is once daily and not the right eye.
  local: '^(tp|td|top|o[usd]|a[usd]|nu|nas|ih|vg|irr|lock)$|\b(topical\w*|transdermal|eyes?|ears?|otic|ophth\w*|nasal|inh|inhal\w*|neb|nebs|nebul\w*|vaginal|irrig\w*|dwell|cream|oint\w*|gel|lotion|desensiti\w*|intravitreal|intrathecal|racemic)\b|(mycin|micin|antibiotic|catheter)\b.*\block\b|caine.*epineph|epineph.*caine'
  intravenous: '\b(iv\w{0,2}|i\.v|intraven\w*|drip|infusion|piggyback|pb|central line)\b'
  intramuscular: '\b(im|i\.m|intramusc\w*)\b'
  enteral: '\b(po|p\.o|oral\w*|mouth|ng\w?|og|peg|pr|rectal\w*|enema|enteral|nasogastric|tube|tabs?|tablets?|caps?|capsules?)\b'
  other: '\b(sc|sq|subcut\w*|subq|sl|ip|intraperitoneal)\b'

specimen:
  # Tests on blood that are no culture, and other fluids sent in blood culture bottles.
  other: 'urine|stool|sputum|occult|serolog|antibod|antigen|immunolog|\b(ebv|cmv|toxo|lyme|malaria)\b|stem cell|fluid received|post-?mortem'
  blood: 'blood.?c[ux]|\b(blood|bld[avc]?|bcx|bc|venipuncture)\b|^(600-7|17928-3|17934-1)$'

disposition:
  hospice: 'hospice|comfort care|palliative'
  died: '\b(died|dead|death|deceased|expired|exp)\b'
  transfer: '^transfer(red)?$|^(other |another |short.term |acute( care)? )+hosp|^other-hcf$|short.term hosp|other external'
  discharged: '\S'

sex:
  female: '^(f|female|woman|w)$'
  male: '^(m|male|man)$'
