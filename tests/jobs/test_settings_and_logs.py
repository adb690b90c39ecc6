import logging
import sys
from contextvars import copy_context
from pathlib import Path

import orjson
import pytest
from celery import Celery

from roclab import logs
from roclab.settings import Settings, SetupError


def test_each_kind_of_setting_is_read_from_its_variable(monkeypatch):
    variables = {
        "DATA_DIR": "~/roc",
        "TRUST_REDIS": "true",
        "LEASE_SECONDS": "2.5",
        "MAX_ATTEMPTS": "",
        "MAX_ROWS": "7",
        "CALLBACK_URLS": "a, b,",
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"ROCLAB_{name}", value)
    settings = Settings.from_env()
    assert (settings.data_dir, settings.trust_redis) == (Path.home() / "roc", True)
    assert (settings.lease_seconds, settings.limits.rows) == (2.5, 7)
    assert (settings.callback_urls, settings.max_attempts) == (("a", "b"), Settings().max_attempts)


@pytest.mark.parametrize("value", ["many", "0", "-1", "nan"])
@pytest.mark.parametrize("variable", ["ROCLAB_MAX_ROWS", "ROCLAB_LEASE_SECONDS"])
def test_a_bad_value_is_refused_by_name(monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(SetupError, match=variable):
        Settings.from_env()


def test_printed_settings_show_no_secret():
    assert "hunter2" not in repr(Settings(redis_url="hunter2", callback_secret="hunter2"))


def test_a_log_line_has_its_fields_and_request_id_but_no_exception_message():
    try:
        float("".join(["pat", "ient"]))
    except ValueError:
        record = logging.makeLogRecord({"msg": "failed", "job": "7", "exc_info": sys.exc_info()})
    record.levelname = "ERROR"
    context = copy_context()
    context.run(logs.request_id.set, "abc")
    text = context.run(logs.JsonFormatter().format, record)
    line = orjson.loads(text)
    assert (line["job"], line["request_id"], line["exception"]) == ("7", "abc", "ValueError")
    assert "patient" not in text


def test_celerys_account_of_a_failed_task_does_not_quote_the_exception(caplog):
    @Celery(set_as_current=False).task(shared=False)
    def fail():
        raise ValueError("".join(["pat", "ient"]))

    fail.apply()
    [record] = caplog.records
    assert "patient" in record.getMessage()
    assert "patient" not in logs.JsonFormatter().format(record)
