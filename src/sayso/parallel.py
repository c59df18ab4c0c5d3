"""One way to spread work: over this process, over local cores, or over a Dask cluster."""

import multiprocessing
import os
import pickle
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeAlias, TypeVar

from threadpoolctl import threadpool_limits

from sayso.errors import InvalidInput, Remedy, SaysoError, needs_extra

AHEAD = 3  # items in flight a worker: enough to hide a slow item, few enough to bound memory
CLUSTER_TIMEOUT = 30  # seconds to wait for a scheduler, or for a worker when it has none

Result = TypeVar("Result")
Task: TypeAlias = Callable[[Any], Any]
Submit: TypeAlias = Callable[[Any], Callable[[], Any]]  # an item -> a wait for its result


class WorkerLost(SaysoError):
    """Work that stopped because the processes doing it went away."""

    reason = "worker_lost"


@dataclass(frozen=True)
class Pool:
    """Made by `workers`. `size` is the number of items that can run at once."""

    size: int
    _start: Callable[[Task], AbstractContextManager[Submit]]

    def map(
        self, function: Callable[..., Result], items: Iterable[Any], shared: object = None
    ) -> Iterator[Result]:
        """`function(item)`, or `function(shared, item)`, for each item: in order, and lazily.

        `shared` goes to each worker once, and must not be changed. All else must pickle, and on
        a cluster an item may run twice. Make an item worth ten milliseconds or more.
        """
        task = function if shared is None else partial(function, shared)
        with self._start(task) as submit:
            pending: deque[Callable[[], Result]] = deque()
            for item in items:
                pending.append(submit(item))
                if len(pending) >= AHEAD * self.size:
                    yield pending.popleft()()
            while pending:
                yield pending.popleft()()


@contextmanager
def workers(jobs: int | None = None, cluster: str | None = None) -> Iterator[Pool]:
    """A pool of `jobs` processes (all cores by default), or of a Dask scheduler's workers.

    One job runs in this process. Each job keeps its linear algebra to one thread.
    """
    if jobs is not None and jobs < 1:
        raise InvalidInput(f"jobs must be 1 or more, not {jobs}")
    size = jobs or _cores()
    if cluster:
        with _connect(cluster) as client:
            yield Pool(sum(client.nthreads().values()) or 1, partial(_on_cluster, client))
    elif size == 1:
        with threadpool_limits(1):
            yield Pool(1, _in_process)
    else:
        yield Pool(size, partial(_on_cores, size))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _keep_to_one_thread() -> None:
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")  # for libraries yet to load
    threadpool_limits(1)


@contextmanager
def _in_process(task: Task) -> Iterator[Submit]:
    yield lambda item: partial(task, item)


@contextmanager
def _on_cores(size: int, task: Task) -> Iterator[Submit]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    executor = ProcessPoolExecutor(size, initializer=_adopt, initargs=(task,))
    try:
        yield lambda item: executor.submit(_run_adopted, item).result
    except BrokenProcessPool as error:
        raise WorkerLost(
            "a worker process was killed, perhaps for want of memory",
            remedy=Remedy("jobs", "try fewer {}"),
        ) from error
    finally:
        executor.shutdown(cancel_futures=True)


_adopted: Task  # set only in a local worker process, which serves one `map`


def _adopt(task: Task) -> None:
    global _adopted
    _adopted = task
    _keep_to_one_thread()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_adopted(item: object) -> object:
    return _adopted(item)


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    with needs_extra("cluster"):
        import distributed
    connect: Any = distributed.Client  # its methods have no types
    try:
        client = connect(address, timeout=CLUSTER_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{address}: no Dask scheduler answers there ({error})") from error
    with client:
        _await_worker(client)
        yield client


def _await_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=CLUSTER_TIMEOUT)
    except TimeoutError as error:
        raise WorkerLost(f"{client.scheduler.address}: the scheduler has no workers") from error


def _await_result(client: Any, future: Any) -> object:
    """Dask itself would wait for ever on a cluster that has lost all its workers."""
    while not future.done():
        try:
            future.exception(timeout=CLUSTER_TIMEOUT)
        except TimeoutError:
            _await_worker(client)
    return future.result()


@contextmanager
def _on_cluster(client: Any, task: Task) -> Iterator[Submit]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    # Scattered data dies with its workers, but the scheduler can always run this step again.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        remote = client.submit(pickle.loads, pickle.dumps(task), pure=False)

    def submit(item: object) -> Callable[[], object]:
        # Inside a partial, an item is safe from Dask's search of arguments for keys.
        future = client.submit(partial(_run_remote, item), remote, pure=False)
        return partial(_await_result, client, future)

    try:
        yield submit
    except (KilledWorker, CancelledError) as error:
        raise WorkerLost("the cluster gave up the work; see the scheduler's log") from error


def _run_remote(item: object, task: Task) -> object:
    _keep_to_one_thread()
    return task(item)
