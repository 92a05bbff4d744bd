# Sepsis-3 as the PhysioNet/CinC Challenge 2019 labelled it.
based_on: sepsis3

count_prophylaxis: true
course_days: 0
course_hours: 72

rise_within_hours: 24
hours_before: 24
hours_after: 12
onset: earlier
