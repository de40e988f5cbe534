"""A stored version is validated as it is loaded, and the live one is never stale."""

import asyncio
from contextlib import closing

import pytest

from app.service.registry import Registry
from app.store import open_store
from wingspan.errors import Damaged


@pytest.fixture
def reloaded(server, tmp_path):
    """Stores a real version's document as `change` leaves it, and reads it back."""

    def store_and_read(change):
        with closing(open_store(str(server.store))) as source, closing(open_store(str(tmp_path))) as store:
            document = source.read("insects", 1)
            change(document)
            store.add("insects", document, promote=True, summary={})
            return Registry(store).read("insects", None)

    return store_and_read


def test_what_an_older_file_lacks_gets_its_default(reloaded):
    version = reloaded(lambda document: (document.pop("notes"), document["options"].pop("class_weight")))
    assert (version.notes, version.options.class_weight, version.live) == ([], "none", True)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda document: document["theta"].pop(), "a row for each term"),
        (lambda document: document["transform"].update(basis="cubic"), "transform.basis"),
        (lambda document: document.pop("familiar"), "familiar"),
    ],
)
def test_a_version_that_cannot_be_used_is_refused_with_the_cause(reloaded, change, cause):
    with pytest.raises(Damaged, match=f"Version 1 of 'insects'.*{cause}"):
        reloaded(change)


def test_a_request_that_arrives_after_a_promotion_sees_it(server, tmp_path):
    async def ask_around_promotions(store):
        registry = Registry(store)
        for number in (1, 2, 1, 2):
            store.promote("insects", number)
            assert (await asyncio.create_task(registry.predictor("insects", None))).version == number
            assert (await registry.predictor("insects", None)).version == number  # shared, in this turn

    with closing(open_store(str(server.store))) as source, closing(open_store(str(tmp_path))) as store:
        for _ in range(2):
            store.add("insects", source.read("insects", 1), promote=True, summary={})
        asyncio.run(ask_around_promotions(store))
