"""Says beside a test score how much of it comes from dialogues that the run saw in training."""

from pages.views.markup import notice
from pages.views.session import Context
from workflows.repeats import repeats_of

_LARGE = 0.05  # the share of the test samples from which the remark is a warning


def repeats_remark(context: Context) -> None:
    """Draws nothing if no test dialogue repeats a training one."""
    if context.run and (repeats := repeats_of(context.dataset, context.run)):
        notice(repeats.sentence(), "warning" if repeats.samples >= _LARGE * (repeats.samples + repeats.n) else "quiet")
