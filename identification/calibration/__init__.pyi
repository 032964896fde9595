from .fitting import calibrate as calibrate
from .result import Calibration as Calibration
from .result import Condition as Condition
from .result import Estimate as Estimate
from .result import Score as Score
