"""ORC with RXO, RXE or RXA: drugs ordered and given."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tocsin.wire.codes import Concept, kinds_of, route_of
from tocsin.wire.hl7v2.segments import Group, split_before
from tocsin.wire.readings import Value, fluid_readings, is_fluid, number_in
from tocsin.wire.records import Drug, Record

# ORC-1, then ORC-5.
_CANCELLED = ("CA", "CR", "OC")
_STOPPED = ("DC", "DR", "OD")

# The fields of each segment: product, amount, its unit, the time in which it is given, rate, its unit.
_FIELDS = {"RXE": (2, 3, 5, 22, 23, 24), "RXO": (1, 2, 4, 17, 21, 22)}
_PER = re.compile(r"([SMHD])([1-9]\d{0,5})", re.ASCII)
_PERIODS = {"S": "s", "M": "min", "H": "h", "D": "d"}


def is_cancelled(group: Group) -> bool:
    return group.text("ORC-1") in _CANCELLED or group.text("ORC-5") == "CA"


def drugs(group: Group) -> Iterator[Record]:
    number = group.text("ORC-2", "ORC-3")
    if group.all("RXA"):
        shared = next(split_before(group.segments, "RXA"))
        for dose in split_before(group.segments, "RXA"):
            # The order's route and product stand in for a dose that has none.
            own = dose[[segment.name for segment in dose].index("RXA") :]
            before = shared[: [segment.name for segment in shared].index("RXA")]
            yield from _dose(replace(group, segments=own + before), number)
    elif group.all("RXE") or group.all("RXO") or (number and not group.all("OBR")):
        yield _order(group, number)


def _order(group: Group, number: str | None) -> Drug:
    segment = group.first("RXE" if group.all("RXE") else "RXO")
    product, amount, unit, per, rate, rate_unit = _FIELDS[segment.name]
    dose = _rate(Value(number_in(segment.text(amount)), segment.text(unit)), segment.text(per))
    if number_in(segment.text(rate)) is not None:
        dose = Value(number_in(segment.text(rate)), segment.text(rate_unit))
    start, stop = group.time("TQ1-7", "RXE-1.4", "ORC-7.4"), group.latest("TQ1-8", "RXE-1.5", "ORC-7.5")
    effective_at = group.time("ORC-15", "ORC-9") or group.sent_at
    if group.text("ORC-1") in _STOPPED or group.text("ORC-5") == "DC":
        stop = min(filter(None, [stop, effective_at]), default=None)
    else:
        start = start or effective_at
    reasons = group.first("ORC").concept(16) + group.first("RXO").concept(20) + group.first("RXE").concept(27)
    return Drug(
        group.patient,
        group.encounter,
        number,
        is_order=True,
        void=is_cancelled(group),
        known_at=group.sent_at,
        updated_at=group.sent_at,
        start=start,
        stop=stop,
        name=_name(group, segment.concept(product)),
        code=segment.text(product),
        route=route_of(group.first("RXR").concept(1)),
        dose=dose.number,
        dose_unit=dose.unit,
        prophylactic="prophylaxis" in kinds_of(reasons, "reason") or None,
    )


def _dose(group: Group, order: str | None) -> Iterator[Record]:
    given = group.first("RXA")
    amount = Value(number_in(given.text(6)), given.text(7))
    rate = _rate(amount, given.text(12))
    start, stop = group.time("RXA-3"), group.time("RXA-4")
    dose = Drug(
        group.patient,
        group.encounter,
        f"{order or ''}/{given.text(5)}@{start.isoformat() if start else ''}",
        is_order=False,
        void=given.text(20) in ("RE", "NA") or given.text(21) == "D" or is_cancelled(group),
        known_at=group.sent_at,
        updated_at=group.sent_at,
        start=start,
        stop=stop if stop != start else None,
        name=_name(group, given.concept(5)),
        code=given.text(5),
        order=order,
        route=route_of(group.first("RXR").concept(1)),
        dose=rate.number,
        dose_unit=rate.unit,
        prophylactic="prophylaxis" in kinds_of(given.concept(19), "reason") or None,
    )
    if is_fluid(dose):
        yield from fluid_readings(dose, rate)
    else:
        yield dose


def _name(group: Group, product: Concept) -> str | None:
    """With the components of a mixture."""
    products = [product, *(part.concept(2) for part in group.all("RXC"))]
    names = [coding.display for codings in products for coding in codings if coding.display]
    return " + ".join(dict.fromkeys(names)) or None


def _rate(amount: Value, per: str | None) -> Value:
    """An amount given in each period, such as H1 or M30, as a rate."""
    period = _PER.fullmatch(per or "")
    if period is None or amount.number is None or not amount.unit:
        return amount
    return Value(amount.number / int(period[2]), f"{amount.unit}/{_PERIODS[period[1]]}")
