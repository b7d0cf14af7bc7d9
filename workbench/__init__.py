"""The desktop application. It holds no geometry or learning: that is `pfnet_core`."""

import os

# Before numpy loads: its threads would spin in every process, for sums too small to need them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
