"""Running one job on many inputs, on a Dask cluster. Dask is an extra, and is imported only here."""

import pickle
import platform
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import islice
from typing import TYPE_CHECKING, Any

import polars as pl

from tocsin import __version__
from tocsin.errors import InputError

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_SECONDS = 5
WORKER_SECONDS = 5
REPLACEMENT_SECONDS = 60  # For another worker to come, when the last one has died.

# Results wait for their turn on the workers, so this bounds memory there.
_IN_FLIGHT_PER_THREAD = 2


class RefusedOnWorker(InputError):
    """The job refused an input. That may be the input's fault, or the worker may not see its files."""


def check_cluster(address: str) -> None:
    """Refuse, before any long work, a cluster that is not there or that might give other results."""
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"--cluster takes a scheduler's address, as in tcp://HOST:8786, not {address!r}.")
    with _connected(address) as client:
        _wait_for_a_worker(client, address, WORKER_SECONDS)
        try:
            found = {"the scheduler": client.run_on_scheduler(_versions)}
            found |= {f"worker {name}": versions for name, versions in client.run(_versions).items()}
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"--cluster {address}: the scheduler and every worker need {_versions()}, and one lacks it ({error})."
            ) from error
    for machine, versions in found.items():
        if versions != _versions():
            raise InputError(f"--cluster {address}: {_mismatch(machine, versions, _versions())}")


def map_on_cluster[Input, Result](
    address: str, job: Callable[[Input], Result], inputs: Iterable[Input]
) -> Iterator[Result]:
    """The results, in order. The job, which may hold a model, is sent once."""
    with _connected(address) as client:
        # As a task rather than scattered data, so that the scheduler can make it again when a worker dies.
        sent = client.submit(pickle.loads, _packed(job), pure=False)
        futures = (client.submit(_work, _versions(), sent, _packed(each), pure=False) for each in inputs)
        in_flight: deque[Future[bytes]] = deque()
        while True:
            room = _IN_FLIGHT_PER_THREAD * max(sum(client.nthreads().values()), 1) - len(in_flight)
            in_flight.extend(islice(futures, max(room, 0)))
            if not in_flight:
                return
            result = pickle.loads(_result(client, address, in_flight.popleft()))
            if isinstance(result, InputError):
                raise result
            yield result


@contextmanager
def _connected(address: str) -> Iterator[Client]:
    if not find_spec("distributed"):
        raise InputError('--cluster needs Dask. In tocsin\'s clone, run: pip install ".[cluster]"')
    import dask.config
    from distributed import Client, KilledWorker

    # Dask advises against sending anything large, but the job and data that is in memory have to be sent.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"--cluster {address}: cannot reach a Dask scheduler there ({error}). "
                "Check that it is running, and that its address is written as in tcp://HOST:8786."
            ) from error
        try:
            yield client
        except KilledWorker as error:
            raise InputError(
                f"--cluster {address}: one worker after another died on the same shard. Give them more memory."
            ) from error
        except (OSError, CancelledError) as error:
            raise InputError(f"--cluster {address}: the connection was lost. Check the scheduler.") from error
        finally:
            client.close(timeout=CONNECT_SECONDS)


def _result(client: Client, address: str, future: Future[bytes]) -> bytes:
    """Dask itself would wait for ever on a cluster that has no workers left."""
    while True:
        try:
            return bytes(future.result(timeout=1))
        except TimeoutError:
            _wait_for_a_worker(client, address, REPLACEMENT_SECONDS)


def _wait_for_a_worker(client: Client, address: str, seconds: float) -> None:
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError as error:
        raise InputError(
            f"--cluster {address}: has had no workers for {seconds:g} seconds. Start one with: dask worker {address}"
        ) from error


def _work(expected: str, job: Callable[[Any], object], packed: bytes) -> bytes:
    """Runs on a worker, which may have joined since the check.

    A refusal is returned, since Dask would write a raised one, and the values that it quotes, to the worker's log.
    """
    if _versions() != expected:
        return _packed(InputError(f"--cluster: {_mismatch('a worker', _versions(), expected)}"))
    try:
        return _packed(job(pickle.loads(packed)))
    except (InputError, OSError) as error:
        return _packed(RefusedOnWorker(str(error)))


def _packed(value: object) -> bytes:
    """As bytes, since Dask would search a value for tasks, and may turn its lists into tuples."""
    import cloudpickle

    return bytes(cloudpickle.dumps(value))


def _versions() -> str:
    python = ".".join(platform.python_version_tuple()[:2])
    return f"tocsin {__version__} with Polars {pl.__version__} on Python {python}"


def _mismatch(machine: str, theirs: str, ours: str) -> str:
    return f"{machine} has {theirs}, but this machine has {ours}. Install the same on all."
