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

    def earlier_id(self, transaction: Transaction, submission: Submission) -> str | None:
        """The id that this key already stands for."""
        [stored] = transaction.read(self._stored_key(submission))
        if stored is None:
            return None
        earlier = orjson.loads(stored)
        if earlier["expires_at"] <= submission.created_at:
            return None
        if (earlier["kind"], earlier["fingerprint"]) != (submission.kind, self.fingerprint):
            message = "This Idempotency-Key was used with another request. Send a new key."
            raise InputError("idempotency_key_reused", Fault(message))
        return str(earlier["id"])

    def bind(self, transaction: Transaction, submission: Submission) -> None:
        """Let the key stand for this submission, until that is erased."""
        submission.idempotency_key = self._stored_key(submission)
        transaction.change.values[submission.idempotency_key] = orjson.dumps(
            {
                "id": submission.id,
                "kind": submission.kind,
                "fingerprint": self.fingerprint,
                "expires_at": submission.expires_at,
            }
        )

    def _stored_key(self, submission: Submission) -> str:
        return "idempotency:" + sha256(ascii((submission.owner, self.key)).encode()).hexdigest()


def release(transaction: Transaction, submission: Submission) -> None:
    """Free the submission's key, unless a later one has taken it over since it expired."""
    if key := submission.idempotency_key:
        [stored] = transaction.read(key)
        if stored and orjson.loads(stored)["id"] == submission.id:
            transaction.change.values[key] = None
