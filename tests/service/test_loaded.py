import asyncio
from contextlib import closing

import pytest
import uvloop

from app.service.operations import Service
from app.settings import Settings
from app.store import open_store
from tests.samples import samples


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run])
def test_a_busy_server_checks_once_a_turn_and_never_serves_a_replaced_version(server, model, run):
    for _ in range(2):
        server.train(samples(), model=model, folds=0)

    async def serve(elsewhere):
        with closing(Service(Settings(store=str(server.store)))) as service:
            for version in (1, 2):
                await service.predictor(model, version)
            checks, resolve = [], service.store.resolve
            service.store.resolve = lambda *given: checks.append(given) or resolve(*given)

            async def arrive():
                return await asyncio.gather(*(service.predictor(model, None) for _ in range(5)))

            for version in (1, 2, 1, 2):
                await service.predictor(model, None)
                elsewhere.promote(model, version)  # within the turn, and just after its check
                checks.clear()
                assert [predictor.version for predictor in await arrive()] == [version] * 5
                assert len(checks) == 1

    with closing(open_store(str(server.store))) as other_process:
        run(serve(other_process))
