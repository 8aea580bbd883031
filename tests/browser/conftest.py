from tests.planted import analysed  # noqa: F401
from tests.slotted import slotted  # noqa: F401
