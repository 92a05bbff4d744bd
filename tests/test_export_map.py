import re

import pytest
import yaml
from charts import at

from tocsin import api
from tocsin.sources import ReadSettings, read_source
from tocsin.sources.export.starter_map import starter_map

MAP = """
names:
  Fall: admission_id
  Zeit: time
  Puls: heart_rate
  Temp: ignore
  Nor: {variable: norepinephrine, unit: mcg/min}
  Analyt: variable
  Wert: value
  krea: {variable: creatinine, unit: µmol/L}
  Mittel: drug
drugs:
  Hausmix: piperacillin
  Cefazolin Studie: ignore
"""


def test_a_map_names_columns_variables_roles_and_drugs(write):
    write(f"Fall;Zeit;Puls;Temp;Nor\n1;{at(0)};80;12;5\n", "export/a.csv")
    write(f"Fall;Zeit;Analyt;Wert\n1;{at(1)};KREA;176,8\n", "export/b.csv")
    folder = write(f"Fall;Zeit;Mittel\n1;{at(2)};Hausmix\n1;{at(2)};Cefazolin Studie\n", "export/c.csv").parent
    shard = read_source(folder, ReadSettings(map=write(MAP, "map.yaml"))).loaders[0]()
    assert set(shard.events.select("variable", "value").rows()) == {("heart_rate", 80), ("creatinine", 2)}
    assert shard.drugs.select("ingredient", "dose_unit").rows() == [
        ("norepinephrine", "mcg/min"),
        ("piperacillin", None),
    ]
    assert set(shard.dropped.rows()) == {
        ("Temp", "ignored by the map", 1),
        ("Cefazolin Studie", "ignored by the map", 1),
    }


def test_a_map_settles_what_was_refused(write):
    path = write(f"id,time,Creat\np,{at(0)},88.4\n")
    with pytest.raises(api.InputError, match="--map"):
        api.inspect(path)
    settled = write("names: {Creat: {variable: creatinine, unit: umol/L}}", "map.yaml")
    assert api.export(path, "events", map=settled)["value"].to_list() == [1]


def test_every_faulty_entry_is_named(write):
    faulty = """
    columns: {}
    names: {a: hart_rate, b: {variable: lactate, unit: kg}, c: [1], 007: spo2, d: spo2, D: spo2}
    drugs: {e: linezolyd}
    """
    with pytest.raises(api.InputError) as refusal:
        api.inspect(write(f"id,time,HR\np,{at(0)},80\n"), map=write(faulty, "map.yaml"))
    faults = ['"columns" is not', "nearest is heart_rate", '"kg" is not a unit', '"c": give', "in quotes", "twice"]
    assert re.search(".*".join(["map.yaml", *faults, "nearest is linezolid"]), str(refusal.value))


def test_the_starter_changes_nothing_until_its_lines_are_taken_up(write):
    odd = ["no", "007", "a: b # c", "x\u2028names: 1", "two\nlines", "*é"]
    labs = "".join(f'p,{at(0)},"{name}",88.4\n' for name in ["Kreatinine (umol/L)", *odd])
    write(f"id,time,test,value\n{labs}", "export/labs.csv")
    write(f"id,time,drug\np,{at(0)},Linezolyd 600 mg\n", "export/drugs.csv")
    folder = write(f"id,time,HR,Temperatur\np,{at(0)},80,38\n", "export/vitals.csv").parent
    changes = api.inspect(folder).changes
    starter = starter_map(changes)
    assert api.inspect(folder, map=write(starter, "map.yaml")).changes.equals(changes)

    taken_up = starter.replace('\n  # "', '\n  "')
    assert {name for name, meaning in yaml.safe_load(taken_up)["names"].items() if meaning == "ignore"} == set(odd)
    account = api.inspect(folder, map=write(taken_up, "map.yaml"))
    assert dict(account.coverage.select("variable", "mean").rows()) == {
        "heart_rate": 80,
        "temperature": 38,
        "creatinine": 1,
    }
    assert "antibiotics" not in account.provenance.missing
    assert starter_map(account.changes) is None
