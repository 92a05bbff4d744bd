# Sepsis-3 for a site that cannot export cultures. Suspicion is the start of an antibiotic that is given again.
based_on: sepsis3

culture: none
antibiotic_route: systemic
course_days: 0
course_doses: 2
