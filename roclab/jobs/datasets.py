"""Uploads that are kept for later analyses."""

import time

from roclab.jobs import removal
from roclab.jobs.documents import StoredDataset
from roclab.jobs.lifecycle import save
from roclab.jobs.records import CONTENT, DatasetRecord, find
from roclab.jobs.stores.base import Store, Transaction, atomic
from roclab.jobs.views import moment
from roclab.settings import Settings


class Datasets:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._retention = settings.retention_seconds

    def add(self, owner: str, content: bytes) -> StoredDataset:
        self._store.require_room(len(content))
        now = time.time()
        dataset = DatasetRecord(owner=owner, created_at=now, expires_at=now + self._retention)
        _keep(self._store, dataset, content)
        return _view(dataset, content)

    def get(self, owner: str, dataset_id: str) -> StoredDataset:
        dataset, content = find(self._store, DatasetRecord, owner, dataset_id, CONTENT)
        return _view(dataset, content or b"")

    def delete(self, owner: str, dataset_id: str) -> None:
        removal.erase(self._store, find(self._store, DatasetRecord, owner, dataset_id)[0])


@atomic
def _keep(transaction: Transaction, dataset: DatasetRecord, content: bytes) -> None:
    save(transaction, dataset)
    transaction.change.values[dataset.content_key] = content
    transaction.change.durable = True


def _view(dataset: DatasetRecord, content: bytes) -> StoredDataset:
    return StoredDataset(
        id=dataset.id,
        created_at=moment(dataset.created_at),
        expires_at=moment(dataset.expires_at),
        content=content,
    )
