"""A retried submission gets the job or batch of its first try."""

from dataclasses import dataclass
from hashlib import sha256

import orjson

from roclab.errors import Fault, InputError
from roclab.jobs.records import Submission
from roclab.jobs.stores.base import Transaction


@dataclass(frozen=True)
class Idempotency:
    """The caller's Idempotency-Key, and a hash of what was sent with it."""

    key: str
    fingerprint: str
    alias: str | None = None  # the key's other spelling, with or without quotes

    def earlier_id(self, transaction: Transaction, submission: Submission) -> str | None:
        """Return the id that this key already stands for, if any."""
        keys = [_stored_key(submission, key) for key in (self.key, self.alias) if key is not None]
        bindings = (orjson.loads(stored) for stored in transaction.read(keys) if stored)
        earlier = next((b for b in bindings if b["expires_at"] > submission.created_at), None)
        if earlier is None:
            return None
        if (earlier["kind"], earlier["fingerprint"]) != (submission.kind, self.fingerprint):
            message = "This Idempotency-Key was used with another request. Send a new key."
            raise InputError("idempotency_key_reused", Fault(message))
        return str(earlier["id"])

    def bind(self, transaction: Transaction, submission: Submission) -> None:
        """Let the key stand for this submission, until that is erased."""
        submission.idempotency_key = _stored_key(submission, self.key)
        transaction.change.values[submission.idempotency_key] = orjson.dumps(
            {
                "id": submission.id,
                "kind": submission.kind,
                "fingerprint": self.fingerprint,
                "expires_at": submission.expires_at,
            }
        )


def _stored_key(submission: Submission, key: str) -> str:
    return "idempotency:" + sha256(ascii((submission.owner, key)).encode()).hexdigest()


def release(transaction: Transaction, submission: Submission) -> None:
    """Free the submission's key, unless a later one has taken it over since it expired."""
    if key := submission.idempotency_key:
        [stored] = transaction.read([key])
        if stored and orjson.loads(stored)["id"] == submission.id:
            transaction.change.values[key] = None
