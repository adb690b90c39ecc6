"""The audit trail: which key made, read, canceled or erased which job, batch or dataset."""

import logging

from flask import Response, request

from roclab_service.http.context import owner

KINDS = {"jobs": "job", "batches": "batch", "datasets": "dataset"}
ACTIONS = {"GET": "read", "HEAD": "read", "POST": "canceled", "DELETE": "erased"}

log = logging.getLogger("roclab.audit")
log.setLevel(logging.INFO)  # ROCLAB_LOG_LEVEL must not switch the trail off


def record(action: str, kind: str, *ids: str) -> None:
    """Write a line for each id. It must be one that the store knows, never a caller's own text."""
    for record_id in ids:
        log.info("audit", extra={"key": owner(), "action": action, "kind": kind, "id": record_id})


def record_answer(response: Response) -> Response:
    """Record what a successful answer shows was done, before the answer is sent."""
    if response.status_code in (201, 202):
        *_, collection, record_id = response.headers["Location"].split("/")
        record("made", KINDS[collection], record_id)
    elif response.status_code < 300 and request.view_args and request.method in ACTIONS:
        for kind in KINDS.values():
            if record_id := request.view_args.get(f"{kind}_id", ""):
                record(ACTIONS[request.method], kind, record_id)
    return response
