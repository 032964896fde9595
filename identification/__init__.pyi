from .angle import shaft_angle as shaft_angle
from .averages import hunting_tooth_average as hunting_tooth_average
from .averages import order_spectrum as order_spectrum
from .averages import synchronous_average as synchronous_average
from .planets import planet_averages as planet_averages
from .tracking import track as track
