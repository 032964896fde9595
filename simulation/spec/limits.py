"""The largest input that is accepted. Anything past these is refused at once."""

import math

TEETH = 1_000
STAGES = 8
PLANETS = 12
SENSORS = 32
HOUSING_MODES = 64
SPEED = 200_000 * math.pi / 30 * (1 + 1e-12)  # rad/s; 200,000 rpm itself passes, however it is rounded
TORQUE = 1e8  # N·m
SAMPLE_RATE = 1e6  # Hz
RIPPLE = 0.4  # of the sample rate: the highest frequency of a ripple in speed or torque
DURATION = 3_600.0  # s, of one simulated recording
SAMPLES = 200_000_000  # in one simulated recording, over all channels
RECORDINGS = 10_000_000  # in one scenario
LIVES = 100_000  # in one scenario
HEALTH_STATES = 100_000  # in one scenario
STEPS_PER_SAMPLE = 1_000  # that the solver needs at least
DEFLECTION = 0.25  # modules, of the teeth under the mean torque; steel teeth break at about a tenth of that
DATA_SET_BYTES = 2e12
YAML_BYTES = 4_000_000
YAML_DEPTH = 32
YAML_NODES = 500_000  # with aliases expanded
