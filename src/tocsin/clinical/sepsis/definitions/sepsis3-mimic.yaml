# Sepsis-3 as MIT-LCP's mimic-code derives it.
based_on: sepsis3

culture: any
count_simultaneous_cultures: false
count_cancelled_cultures: true
dated_cultures: midnight
episodes: begun-in-stay

antibiotic_route: systemic
count_prophylaxis: true
new_after_hours: null
course_days: 0

sofa_rules: mimic-code
sofa: level
onset: later
