"""The log: one JSON object a line on standard error, with the id of the request behind it.

Pass fields as `log.info("job ended", extra={"job": job_id})`.
"""

import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

from roclab.settings import SetupError

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class JsonFormatter(logging.Formatter):
    """Names an exception and its frames, but never its message, which may quote patient data."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
        }
        if current := request_id.get():
            line["request_id"] = current
        line |= {name: value for name, value in vars(record).items() if name not in _BUILT_IN}
        if str(record.name).startswith("celery") and line.pop("data", None):
            line["message"] = "a task raised an error"  # Celery quotes the exception in both
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__name__
            line["frames"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return orjson.dumps(line, default=str, option=orjson.OPT_UTC_Z).decode()


def configure(level: str) -> None:
    """Send every logger's records, and Python's warnings, through the JSON formatter."""
    if level.upper() not in logging.getLevelNamesMapping():
        raise SetupError("ROCLAB_LOG_LEVEL must be DEBUG, INFO, WARNING or ERROR.")
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)
    # No line tells its source or its thread, so logging need not find them out.
    logging._srcfile, logging.logThreads, logging.logMultiprocessing = None, False, False
    for chatty in (
        "celery",
        "kombu",
        "multiprocessing",
        "httpx",
        "httpcore",
        "numba",
        "matplotlib",
    ):
        logging.getLogger(chatty).setLevel(logging.WARNING)
