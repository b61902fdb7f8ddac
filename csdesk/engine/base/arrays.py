"""Names for the array types that the engine passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Indices = NDArray[np.int32]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Counts = NDArray[np.uint8]  # a bootstrap draws one row some ten times at most
Codes = NDArray[np.uint16]
Hashes = NDArray[np.uint64]
