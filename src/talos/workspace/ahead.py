"""Asking git early, so that it works on another core while Python imports the agent."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from talos.workspace.project import Project

T = TypeVar("T")


class Ahead(Generic[T]):
    """A blocking function of a project. After `start`, its next call takes that result; later calls work afresh."""

    def __init__(self, work: Callable[[Project], T]) -> None:
        self._work = work
        self._started: dict[Project, Future[T]] = {}

    def start(self, project: Project) -> None:
        thread = ThreadPoolExecutor(1)
        self._started[project] = thread.submit(self._work, project)
        thread.shutdown(wait=False)

    def __call__(self, project: Project) -> T:
        started = self._started.pop(project, None)
        return started.result() if started else self._work(project)
