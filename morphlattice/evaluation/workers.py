"""Running one function over many tasks, in local processes or on a Dask cluster."""

import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing
from typing import Any

from morphlattice.fst.errors import MorphlatticeError, create_missing_package_error

_IDLE_SECONDS = 30
_CONNECT_TIMEOUT_SECONDS = 10
_WORKER_WAIT_SECONDS = 3


def run_tasks[Result, Key](
    function: Callable[..., Result],
    tasks: Iterable[tuple[Key, tuple[Any, ...]]],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    fresh: bool = False,
) -> Iterator[tuple[Key, Result | BaseException]]:
    """Yield each task's key with its result or its error, as they finish.

    `tasks` is consumed only when a worker is free. `fresh` gives each local task a new process.
    """
    with closing(_DaskWorkers(scheduler, jobs) if scheduler else _LocalWorkers(jobs, fresh)) as workers:
        running: dict[Future[Result], Key] = {}

        def collect_finished() -> Iterator[tuple[Key, Result | BaseException]]:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                workers.release_worker(future)
                yield running.pop(future), future.exception() or future.result()

        for key, arguments in tasks:
            running[workers.submit_task(function, *arguments)] = key
            while len(running) >= workers.size:
                yield from collect_finished()
        while running:
            yield from collect_finished()


def describe_failure(error: BaseException) -> str:
    """Return a one-line description of why a task failed."""
    if isinstance(error, MorphlatticeError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        return str(create_missing_package_error(error.name or str(error)))
    if isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker":  # loky's, and Dask's
        return "its worker process died, perhaps for lack of memory"
    return f"{type(error).__name__}: {' '.join(str(error).split())}"


class _LocalWorkers:
    """One single-process pool per worker, because a process that dies fails every task of its pool."""

    def __init__(self, size: int, fresh: bool) -> None:
        self.size, self._fresh = size, fresh
        self._idle_pools: list[Any] = []
        self._busy_pools: dict[Future[Any], Any] = {}

    def submit_task[Result](self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        from loky import ProcessPoolExecutor

        if not self._idle_pools:
            thread_limits = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            self._idle_pools.append(
                ProcessPoolExecutor(
                    1, timeout=_IDLE_SECONDS, initializer=_ignore_interrupts, env=thread_limits
                )
            )
        future: Future[Result] = self._idle_pools[-1].submit(function, *arguments)
        self._busy_pools[future] = self._idle_pools.pop()
        return future

    def release_worker(self, future: Future[Any]) -> None:
        pool = self._busy_pools.pop(future)
        if self._fresh or future.exception():
            pool.shutdown(kill_workers=True)
        else:
            self._idle_pools.append(pool)

    def close(self) -> None:
        # If a pool is killed just after a submission, its manager thread raises KeyError for that task.
        previous_hook = threading.excepthook
        threading.excepthook = lambda failure: (
            None if failure.exc_type is KeyError else previous_hook(failure)
        )
        try:
            for pool in [*self._idle_pools, *self._busy_pools.values()]:
                pool.shutdown(kill_workers=True)
        finally:
            threading.excepthook = previous_hook


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles SIGINT and kills its workers.


class _DaskWorkers:
    """Dask runs a dead worker's task again on another, three times by default. It retries no exception."""

    def __init__(self, address: str, size: int) -> None:
        from distributed import Client

        try:
            self._client = Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise MorphlatticeError(f"{address}: no Dask scheduler answers there ({error})") from None
        except TypeError:  # Dask raises this when the protocol is TLS and it has no SSL context.
            raise MorphlatticeError(
                f"{address}: TLS needs certificates; set distributed.comm.tls in Dask's configuration"
            ) from None
        self._executor = self._client.get_executor(pure=False)
        self._address, self._min_size = address, size
        deadline = time.monotonic() + _WORKER_WAIT_SECONDS
        while not self._client.nthreads():
            if time.monotonic() > deadline:
                # An adaptive or queued cluster starts workers only after tasks are submitted.
                message = f"{address}: the Dask scheduler has no workers; waiting for one to connect"
                warnings.warn(message, stacklevel=2)
                break
            time.sleep(0.1)

    @property
    def size(self) -> int:
        self._check_scheduler()
        return max(self._min_size, sum(self._client.nthreads().values()))

    def submit_task[Result](self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        self._check_scheduler()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            future: Future[Result] = self._executor.submit(_BoundCall(function, arguments))
        return future

    def release_worker(self, future: Future[Any]) -> None:
        """The scheduler frees a worker by itself. If it stops or restarts, it cancels every task."""
        if future.cancelled():
            raise self._create_scheduler_error()

    def _check_scheduler(self) -> None:
        if self._client.status != "running":
            raise self._create_scheduler_error()

    def _create_scheduler_error(self) -> MorphlatticeError:
        return MorphlatticeError(f"{self._address}: the Dask scheduler stopped or restarted; run again")

    def close(self) -> None:
        self._client.close()


class _BoundCall:
    """A call with bound arguments. Dask would search plain arguments, row by row, for task keys."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._function, self._arguments = function, arguments

    def __call__(self) -> Any:
        return self._function(*self._arguments)
