import json
import re
from dataclasses import fields

from roclab.limits import Limits
from roclab.settings import Settings
from roclab_service.options import HttpOptions
from tests.service.calls import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_tables_of_settings_and_limits_list_exactly_what_can_be_set():
    names = {field.name for field in fields(Settings) + fields(HttpOptions)} - {"limits"}
    names |= {f"max_{field.name}" for field in fields(Limits)}
    first_cells = " ".join(re.findall(r"^\| (`ROCLAB_.*?) \|", page("deploying.md"), re.MULTILINE))
    assert set(re.findall(r"ROCLAB_(\w+)", first_cells)) == {name.upper() for name in names}


def test_the_documented_batch_runs(service):
    batch = json.loads(re.search(r"## Batches\s+```json(.*?)```", page("api.md"), re.DOTALL)[1])
    assert service.client.post("/v1/batches?wait=30", json=batch).json()["counts"]["succeeded"] == 2
