"""A FHIR result that is corrected to another patient must leave the chart that it was first put in."""

from collections.abc import Iterator, Mapping

import numpy as np

from tocsin.cohort.tables import RETRACTED
from tocsin.service.live.chart import RESULT, Chart
from tocsin.wire.frames import frame_of
from tocsin.wire.records import Reading, Record, Status


def retractions_for(records: list[Record], charts: Mapping[str, Chart]) -> Iterator[Reading]:
    """`charts` are by key. Only FHIR's ids, which are their own series, are unique across patients."""
    corrected = [
        one
        for one in records
        if type(one) is Reading and one.status == Status.CORRECTED and one.series and one.series == one.source_id
    ]
    results = frame_of(Reading, corrected).select(RESULT).to_series().to_numpy() if corrected else ()
    for reading, result in zip(corrected, results, strict=True):
        own = charts.get(reading.patient)
        if own and result in own.events["result"]:
            continue
        for key, chart in list(charts.items()):
            events = chart.events
            # The time too, since a careless sender may use an id twice.
            if key == chart.keys[0] and np.datetime64(reading.time, "us") in events["time"][events["result"] == result]:
                yield reading._replace(
                    patient=key, encounter=None, variable=None, number=None, status=Status.RETRACTED, rejected=RETRACTED
                )
