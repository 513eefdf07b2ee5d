"""What a shader's #version says."""

from typing import NamedTuple


class Version(NamedTuple):
    number: int = 0  # 0 for a shader with no #version
    es: bool = False

    def __str__(self) -> str:
        return f"{self.number} es" if self.es and self.number > 100 else str(self.number)

    @property
    def is_legacy(self) -> bool:
        """Whether it says `varying` and `gl_FragColor`, and has no unsigned integers."""
        return 0 < self.number < 130
