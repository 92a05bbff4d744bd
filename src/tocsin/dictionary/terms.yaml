# Free text sorted into the few kinds that definitions ask about. Each kind has a pattern, which is looked for
# in any case. The first that is found wins.

route:
  local: '\b(tp|td|top|topical\w*|transdermal|o[usd]|a[usd]|eyes?|ears?|otic|ophth\w*|nu|nas|nasal|ih|inh\w*|neb\w*|vg|vaginal|irr\w*|dwell|lock|cream|oint\w*|gel|lotion|desensiti\w*|intravitreal|intrathecal|lidocaine|bupivacaine|racemic)\b'
  intravenous: '\b(iv\w{0,2}|i\.v|intraven\w*|drip|infusion|piggyback|pb|central line)\b'
  intramuscular: '\b(im|i\.m|intramusc\w*)\b'
  enteral: '\b(po|p\.o|oral\w*|mouth|ng\w?|og|peg|pr|rectal\w*|enema|enteral|nasogastric|tube|tabs?|tablets?|caps?|capsules?)\b'
  other: '\b(sc|sq|subcut\w*|subq|sl|ip|intraperitoneal)\b'

specimen:
  # Tests on blood that are no culture, and other fluids sent in blood culture bottles.
  other: 'serolog|antibod|antigen|immunolog|\b(ebv|cmv|toxo|lyme|malaria)\b|stem cell|fluid received|post-?mortem'
  blood: '\b(blood|bld[avc]?|bcx|bc|venipuncture)\b|^(600-7|17928-3|17934-1)$'

disposition:
  hospice: 'hospice|comfort care|palliative'
  died: '\b(died|dead|death|deceased|expired|exp)\b'
  transfer: '^transfer(red)?$|^(other |another |short.term |acute( care)? )+hosp|^other-hcf$|short.term hosp|other external'
  discharged: '\S'

sex:
  female: '^(f|female|woman|w)$'
  male: '^(m|male|man)$'
