"""The tables of the feed, the scores and the alerts. Times are UTC. docs/service/database.md describes them."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

METADATA = MetaData()

# Only an INTEGER key numbers itself in SQLite.
SERIAL = BigInteger().with_variant(Integer(), "sqlite")

settings = Table("settings", METADATA, Column("name", Text, primary_key=True), Column("value", JSON, nullable=False))

# Every message as it came, compressed. One with a `fault` was refused, wholly or in part.
messages = Table(
    "messages",
    METADATA,
    Column("id", SERIAL, primary_key=True),
    Column("received_at", DateTime, nullable=False),
    Column("channel", Text, nullable=False),
    Column("sender", Text, nullable=False),
    Column("digest", LargeBinary, unique=True),
    Column("body", LargeBinary, nullable=False),
    Column("fault", Text),
)
_IS_FAULTY = messages.c.fault.is_not(None)
Index("faulty_messages", messages.c.id, sqlite_where=_IS_FAULTY, postgresql_where=_IS_FAULTY)

# What one message said of one patient, in records of one kind: a JSON object to a line. Append-only.
records = Table(
    "records",
    METADATA,
    Column("id", SERIAL, primary_key=True),
    Column("received_at", DateTime, nullable=False),
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),  # The sender's key for the patient; for a Name, its own.
    Column("newest", DateTime, nullable=False),  # Of its readings. The end of time, if scoring always needs it.
    Column("body", Text, nullable=False),
    Index("records_by_subject", "subject", "newest"),
)

# What was sent and could not be used.
unread = Table(
    "unread",
    METADATA,
    Column("what", Text, primary_key=True),
    Column("reason", Text, primary_key=True),
    Column("by_scorer", Boolean, primary_key=True),  # These are stored as records, and a reader finds them again.
    Column("count", BigInteger, nullable=False),
    Column("last_at", DateTime, nullable=False),
)

# One row for each key that a sender has used. Keys that were merged share a `patient_id`.
patients = Table(
    "patients",
    METADATA,
    Column("key", Text, primary_key=True),
    Column("patient_id", Text, nullable=False, index=True),
    Column("is_active", Boolean, nullable=False, index=True),  # Some hour is yet to close.
    Column("scored_until", DateTime, nullable=False),  # Every hour that closed before this is in `scores`.
    Column("memories", JSON, nullable=False),  # The snooze and pause of each admission.
)

# What else leads to a patient's key. `kind` is identifier, merged, encounter, name or stay.
aliases = Table(
    "aliases",
    METADATA,
    Column("alias", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True, index=True),
)

scores = Table(
    "scores",
    METADATA,
    Column("id", SERIAL, primary_key=True),
    Column("patient_id", Text, nullable=False),
    Column("stay_id", Text, nullable=False),
    Column("hour", Integer, nullable=False),
    Column("time", DateTime, nullable=False),
    Column("risk", Double, nullable=False),
    Column("status", Text, nullable=False),
    Column("alert", Boolean, nullable=False),
    Column("reason", Text),
    Column("suppressed", Text),
    Column("news2", Integer),
    Column("model_id", Text, nullable=False),
    Column("seen_in_training", Boolean, nullable=False),
    Index("scores_by_patient", "patient_id", "time"),
)

# Closed hours, counted by day. docs/service/database.md lists the measures.
tallies = Table(
    "tallies",
    METADATA,
    Column("day", Date, primary_key=True),
    Column("measure", Text, primary_key=True),
    Column("label", Text, primary_key=True),
    Column("count", BigInteger, nullable=False),
)

alerts = Table(
    "alerts",
    METADATA,
    Column("id", SERIAL, primary_key=True),
    Column("uuid", Text, nullable=False, unique=True),
    Column("patient_id", Text, nullable=False, index=True),
    Column("admission_id", Text, nullable=False),
    Column("stay_id", Text, nullable=False),
    Column("unit", Text, nullable=False),
    Column("time", DateTime, nullable=False),  # When its hour closed.
    Column("risk", Double, nullable=False),
    Column("reason", Text, nullable=False),
    Column("model_id", Text, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("raised_at", DateTime),
    Column("acknowledged_at", DateTime),
    Column("acknowledged_by", Text),
    Column("escalated_at", DateTime),
    Column("answered_at", DateTime),
    Column("answered_by", Text),
    Column("answer", Text),
    Column("paused_until", DateTime),
    Column("due_at", DateTime, index=True),  # Of its escalation or its reminder.
)

units = Table(
    "units",
    METADATA,
    Column("name", Text, primary_key=True),
    Column("recipients", JSON, nullable=False),
    Column("escalation_recipients", JSON, nullable=False),
    Column("escalation_minutes", Integer, nullable=False),
    Column("next_steps", JSON, nullable=False),
    Column("approval", JSON(none_as_null=True)),  # Null in shadow mode.
)

outbox = Table(
    "outbox",
    METADATA,
    Column("id", SERIAL, primary_key=True),
    Column("uuid", Text, nullable=False, unique=True),
    Column("created_at", DateTime, nullable=False),  # This table goes by the wall clock, even in replay mode.
    Column("body", JSON, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("next_attempt_at", DateTime, index=True),  # Null once it is delivered.
    Column("delivered_at", DateTime),
    Column("last_error", Text),
)

# Who saw and did what, by the wall clock. Append-only.
trail = Table(
    "trail",
    METADATA,
    Column("id", SERIAL, primary_key=True),
    Column("at", DateTime, nullable=False),
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("patient_id", Text, index=True),
    Column("detail", JSON, nullable=False),
)
