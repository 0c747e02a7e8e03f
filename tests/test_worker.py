import pytest
from experiment_tasks import act, count_up

from odt_cli.support.worker import Worker, WorkerDied, WorkerStopped


def test_a_worker_tells_returns_raises_and_reports_its_death():
    heard = []
    with Worker(quiet=True) as worker:
        worker.start("experiment_tasks:count_up", 2)
        assert (worker.wait(listen=heard.append), heard) == ("done", [0, 1])
        worker.start(act, 0)
        with pytest.raises(ZeroDivisionError):
            worker.wait()
        worker.start(act, "die")
        with pytest.raises(WorkerDied, match="signal 9"):
            worker.wait()


def test_a_worker_is_stopped_inside_code_that_never_yields():
    heard = []
    with Worker(quiet=True) as worker:
        worker.start(count_up, None)
        with pytest.raises(WorkerStopped):
            worker.wait(lambda: len(heard) == 3, heard.append)
        worker.join()
        assert not worker.is_alive
