"""From any maker's export to hours, outcomes and groups. `score_table.read_scores` puts the steps together."""
