"""What `inspect` shows."""

from tocsin.cohort.account import Account
from tocsin.reports.terminal import say, show_table

_MAX_CHANGES = 200


def describe_cohort(account: Account) -> str:
    source = account.provenance
    labels = f"{account.septic_stays:,} of {account.labelled_stays:,} labelled stays are septic"
    return (
        f"{source.name} ({source.source}): {account.stays:,} stays of {account.patients:,} patients, "
        f"{account.hours:,} hours; {labels if account.labelled_stays else 'no sepsis labels'}."
    )


def show_account(account: Account) -> None:
    say(describe_cohort(account), *account.provenance.notes)
    say(
        *(
            f"There is nothing on {what}, since {table} is missing."
            for what, table in account.provenance.missing.items()
        )
    )
    if account.drugs or account.cultures or account.diagnoses:
        say(f"{account.drugs:,} drug records, {account.cultures:,} cultures and {account.diagnoses:,} diagnoses.")
    coverage = [
        (name, unit, f"{values:,}", f"{stays / account.stays:.0%}", *(f"{number:.4g}" for number in spread))
        for name, unit, values, stays, *spread in account.coverage.rows()
    ]
    show_table(["Variable", "Unit", "Values", "Stays", "Lowest", "Mean", "Highest"], coverage, range(2, 7))
    if account.changes.is_empty():
        say("Nothing was converted, rejected or dropped.")
        return
    changes = [
        (f"{count:,}", action, what, reason, example or "")
        for what, action, reason, count, example in account.changes.rows()
    ]
    shown = [
        row
        for action in ("rejected", "unseen", "superseded", "converted", "dropped")
        for row in changes
        if row[1] == action
    ]
    show_table(["Values", "Were", "Of", "Why", "Example"], shown[:_MAX_CHANGES], range(1))
    if len(shown) > _MAX_CHANGES:
        say(f"{len(shown) - _MAX_CHANGES:,} more lines are in tocsin.api.inspect(...).changes.")
