"""Layer 4: groups crossed with each other and with time, where a fault can hide behind fair-looking totals."""

from collections.abc import Iterator, Mapping, Sequence

from pydantic import Field

from tocsin.audit.figures import GroupRecord, Interval
from tocsin.audit.findings import Comparison, Tested, compare, tested
from tocsin.audit.groups import Crossing
from tocsin.audit.measures import Measured

UNDERPOWERED_BELOW = 30

_METRICS = ("fnr", "fpr")


class CrossedCell(GroupRecord, frozen=True):
    underpowered: bool
    fnr: float | None = None
    fnr_95ci: Interval = None
    fpr: float | None = None
    fpr_95ci: Interval = None
    above_ceiling: list[str] = Field(
        default=[], description="The ceilings bind whole groups, so these are not breaches."
    )


class Intersections(Tested, frozen=True):
    group_cols: list[str]
    cells: list[CrossedCell]
    underpowered_threshold_n: int = UNDERPOWERED_BELOW
    all_cells_underpowered: bool
    cells_suppressed: bool = Field(default=False, description="No cell loses its row.")
    cells_flagged: bool
    note: str
    paper_ref: str = "§4.5"
    code_ref: str = __name__


def intersections(
    columns: list[str], pairs: Sequence[tuple[Crossing, Measured]], ceilings: Mapping[str, float]
) -> Intersections:
    cells = [_cell(measured, at, ceilings) for _, measured in pairs for at in range(len(measured.stays))]
    small = sum(cell.underpowered for cell in cells)
    note = f"{small:,} of the {len(cells):,} cells have under {UNDERPOWERED_BELOW} stays, and so show no estimate."
    return Intersections(
        group_cols=columns,
        cells=cells,
        all_cells_underpowered=small == len(cells),
        cells_flagged=small > 0,
        note=note if cells else "Not estimable: it takes two columns of groups, or one and dates.",
        **tested([comparison for pair in pairs for comparison in _comparisons(*pair)]),
    )


def _cell(measured: Measured, at: int, ceilings: Mapping[str, float]) -> CrossedCell:
    if measured.stays[at] < UNDERPOWERED_BELOW:
        fields = measured.record(at)
        fields["not_estimable"] = dict.fromkeys(_METRICS, f"underpowered: under {UNDERPOWERED_BELOW} stays")
        return CrossedCell(underpowered=True, **fields)
    fields = measured.record(at, *_METRICS)
    above = [metric for metric in _METRICS if (fields[metric] or 0) > ceilings[metric]]
    return CrossedCell(underpowered=False, above_ceiling=above, **fields)


def _comparisons(crossing: Crossing, measured: Measured) -> Iterator[Comparison]:
    """A cell stands out only if it is worse than the rest of both its groups. Otherwise one group explains it."""
    for at, (first, second) in enumerate(zip(crossing.first, crossing.second, strict=True)):
        if measured.stays[at] < UNDERPOWERED_BELOW:
            continue
        in_first, in_second = crossing.first == first, crossing.second == second
        for metric in _METRICS:
            sides = [
                compare(measured, metric, at, rest, "in others who share one of the two")
                for rest in (in_first & ~in_second, in_second & ~in_first)
            ]
            if sides[0] and sides[1]:
                nearer = min(sides[0], sides[1], key=lambda side: side.excess)
                # Both must be clear, so the test goes by the weaker.
                yield nearer._replace(z=min(sides[0].z, sides[1].z))
