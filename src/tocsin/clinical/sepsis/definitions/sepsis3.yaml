# Sepsis-3 as the COMPOSER study used it. The other three Sepsis-3 definitions are changes to this one.
family: sepsis3

# Suspicion of infection: the earlier of a culture and an antibiotic that come close together.
culture: blood  # blood, any, or none
antibiotic_within_hours: 72  # After the culture.
culture_within_hours: 24  # After the antibiotic.
count_simultaneous_cultures: true  # Taken in the very minute that the antibiotic starts.
count_cancelled_cultures: false
dated_cultures: nearest  # One with only a date is put at that day's moment nearest the antibiotic, or at midnight.
episodes: overlapping-stay  # Or begun-in-stay, to leave out antibiotics that were started elsewhere.

antibiotic_route: intravenous  # intravenous, systemic, or any
count_prophylaxis: false
excluded_drugs: []
new_after_hours: 48  # The drug was not given for this long before. null counts every order or dose.
course_gap_hours: 36  # Antibiotics no further apart are one course, which allows for a late daily dose.
course_days: 3  # The course runs into this day, counting 24 hours a day from the new drug's start.
course_hours: 0  # Or at least this long.
course_doses: 1  # At least an hour apart. An order stands for a dose a day.

# Organ dysfunction, in the hours around suspicion.
sofa_rules: tocsin  # Or mimic-code.
sofa: rise  # From the lowest earlier in the window; or level, whatever it was before.
sofa_points: 2
rise_within_hours: null
baseline_hours: 6  # An organ first assessed by this hour of the stay was like that before. Later, it was normal.
hours_before: 48
hours_after: 24

onset: suspicion  # Or the earlier, or the later, of suspicion and organ dysfunction.

# Suspicion by this hour of the stay, with SOFA already that high, is sepsis that was present on admission.
admission_hours: 4
