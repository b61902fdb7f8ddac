"""The window's way to call the pipeline's stages: each as a job, whose result is kept."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from PySide6.QtCore import QObject

from csdesk.engine.base.runner import Runner
from csdesk.engine.pipeline.stages import Arguments, Result
from csdesk.ui.stage import Stage


class _Pending:
    """Stands for a result that is not there yet, and for any part of one."""

    def __getattr__(self, _: str) -> "_Pending":
        return self


PENDING: Any = _Pending()


class StageCalls:
    """A `StageCaller` that runs each stage as a job, and returns at once.

    Equal arguments give the kept result, and others start a new job. A pass is one wiring of the
    pipeline, which `clear_uncalled` ends.
    """

    def __init__(self, parent: QObject) -> None:
        self._parent = parent
        self.stages: dict[object, Stage[Any]] = {}  # by function
        self.stored: dict[object, Any] = {}  # results from a file, each for its stage's next call
        self.supplied: dict[object, Any] = {}  # results made elsewhere; with None, the stage waits
        self._called: set[object] = set()

    def add(self, function: Callable[..., Result]) -> Stage[Result]:
        """Register a function of the pipeline, and return the `Stage` that holds its result."""
        return self.stages.setdefault(function, Stage(self._parent))

    def __call__(
        self, stage: Callable[[*Arguments, Runner], Result], *arguments: *Arguments
    ) -> Result:
        """Return the stage's result for these arguments, or PENDING if it is not there yet.

        Its job starts only once no argument is pending, and no result is stored or supplied for it.
        """
        holder = self.stages[stage]
        work = partial(cast(Any, stage), *arguments)
        if not any(argument is PENDING for argument in work.args):
            result = self.stored.pop(stage, None) or self.supplied.get(stage)
            if holder.follows(work) or result or stage not in self.supplied:
                holder.follow(work, result)
                self._called.add(stage)
        return cast(Result, self.result(stage))

    def result(self, stage: object) -> Any:
        """Return the result of the stage's call in this pass, or PENDING if it has none."""
        if stage not in self._called:
            return PENDING
        return self.stages[stage].value or PENDING

    def clear_uncalled(self) -> None:
        """End a pass, and clear each stage that it did not reach or whose inputs are pending."""
        for function, stage in self.stages.items():
            if function not in self._called:
                stage.follow(None)
        self._called = set()
