import numpy as np
from numpy.typing import NDArray

def disc_can_move(
    bordered: NDArray[np.uint8], a: tuple[float, float], b: tuple[float, float], radius: float
) -> bool:
    """Whether the disc that the terrain was made for overlaps nothing on the line from a to b."""
