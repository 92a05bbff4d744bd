"""The name of a patient who has left, and so is no longer in the census."""

from tocsin.service.core import Service
from tocsin.service.live.aliases import related
from tocsin.service.live.chart import Chart
from tocsin.service.live.charting import fill_charts
from tocsin.service.live.history import load_history
from tocsin.service.lookup import keys_of
from tocsin.store.records import END_OF_TIME


def person_of(service: Service, patient_id: str) -> Chart:
    """A chart with no results, named by the same rules as on the board."""
    with service.database.reading() as connection:
        keys = keys_of(connection, patient_id)
        history = load_history(connection, related(connection, keys), service.names, END_OF_TIME)
    charts = {owner: Chart(owner, [], service.clock.now(), {}) for owner in history.owners.values()}
    fill_charts(charts, history)
    return charts[patient_id]
