import os
from functools import partial

import pytest

from pfnet_core.taxonomy import find_category
from workbench.processes.worker import Job, Worker, mailbox


@pytest.fixture
def run(qtbot):
    """Submits jobs all at once, and returns the replies."""
    worker = Worker("test")

    def run(*works):
        replies = []
        for work in works:
            worker.submit(Job(work, replies.append, replies.append))
        qtbot.waitUntil(lambda: mailbox.deliver() or not worker.busy, timeout=60_000)
        return replies

    yield run
    worker.stop()


def test_a_newer_job_replaces_the_waiting_one(run):
    assert run(*(partial(int, number) for number in range(10))) == [0, 9]


def test_a_mistake_comes_back_as_its_sentence(run):
    (reply,) = run(partial(find_category, "Sofa"))
    assert reply.startswith("There is no category 'Sofa'")


def test_a_dead_process_is_reported_and_replaced(run):
    first, second = run(partial(os._exit, 3), os.getpid)
    assert first == "The test process stopped unexpectedly (exit code 3)."
    assert second != os.getpid()
