"""Names for the array types that cross module boundaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
FloatArray = NDArray["np.floating[Any]"]  # quoted for NumPy 1.21
BoolArray = NDArray[np.bool_]
ByteArray = NDArray[np.uint8]
