"""Uploads that are kept for later analyses."""

import time

from roclab.jobs import admission, lookup, removal
from roclab.jobs.documents import DatasetEntry, DatasetPage, StoredDataset
from roclab.jobs.records import CONTENT, DatasetRecord
from roclab.jobs.stores.base import Store
from roclab.jobs.views import dataset_view
from roclab.settings import Settings


class Datasets:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._retention = settings.retention_seconds

    def add(self, owner: str, content: bytes) -> StoredDataset:
        now = time.time()
        dataset = DatasetRecord(owner=owner, created_at=now, expires_at=now + self._retention)
        admission.accept(self._store, [(dataset, {CONTENT: content})])
        return _with_content(dataset_view(dataset), content)

    def get(self, owner: str, dataset_id: str) -> StoredDataset:
        dataset, content = lookup.find_with(self._store, DatasetRecord, owner, dataset_id, CONTENT)
        return _with_content(dataset_view(dataset), content or b"")

    def page(self, owner: str, *, limit: int, cursor: str | None = None) -> DatasetPage:
        datasets, next_cursor = lookup.page(self._store, DatasetRecord, owner, limit, cursor)
        return DatasetPage(datasets=tuple(map(dataset_view, datasets)), next_cursor=next_cursor)

    def delete(self, owner: str, dataset_id: str) -> None:
        removal.erase(self._store, lookup.find(self._store, DatasetRecord, owner, dataset_id))


def _with_content(entry: DatasetEntry, content: bytes) -> StoredDataset:
    return StoredDataset(**vars(entry), content=content)
