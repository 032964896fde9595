"""What the solver needs to know of one mesh: its loaded transmission error at a few forces, tooth by tooth."""

from dataclasses import dataclass

import numpy as np

from geartwin.simulation.aliases import Array

FORCE_LEVELS = np.array([0.0, 0.35, 0.8, 1.25, 3.0])
"""In multiples of the table's reference force. That force lies inside a segment, so the mesh is smooth about it."""

LEVELS = len(FORCE_LEVELS)
SLIDING, SLIDING_ARM, TILT_ARM = LEVELS, LEVELS + 1, LEVELS + 2
COLUMNS = LEVELS + 3


@dataclass(frozen=True, eq=False)
class MeshTable:
    """A mesh, reduced to force as a piecewise-linear function of approach at each roll position.

    Forces and approaches lie along the transverse line of action. A position counts mesh cycles; tooth i + 1 of a
    gear enters the theoretical path of contact at position i. Row r stands at position r / `cells`, rows wrap round,
    and values are linear between them. The columns are:

    - 0 to 4: the approach (m) at which the mesh carries `FORCE_LEVELS` × `force`. Column 0 is the unloaded gap.
    - `SLIDING`: Σ s F / Σ F over the contacts at `force`, where s is −1 before the pitch point and +1 after it.
    - `SLIDING_ARM`: Σ s F (l − l_pitch) / Σ F (m), with l measured along the path of contact.
    - `TILT_ARM`: Σ F y / Σ F (m), with y measured from the middle of the face.

    `cycle` is one mesh cycle with all that every tooth has in common. `driver` and `driven` are the same mesh over one
    turn of that gear, with that gear's individual teeth (errors, local faults, eccentricity) against common ones on
    the mate. Either is `cycle` itself if all its teeth are alike. The solver superposes their departures from `cycle`.
    """

    force: float
    cycle: Array
    driver: Array
    driven: Array

    @property
    def cells(self) -> int:
        """Rows in one mesh cycle."""
        return len(self.cycle)
