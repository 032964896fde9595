"""Times ROSS 3 on the 29/44 spur pair, and prints the seconds as JSON. Run it with the Python of ROSS's own venv."""

import json
import time
from copy import deepcopy

import numpy as np
import ross

STEEL = ross.Material(name="steel", rho=7850, E=206e9, Poisson=0.3)
STEP, SECONDS = 1e-5, 0.1  # the step of ROSS's own backlash test


def gear(teeth, bore):
    return ross.GearElementTVMS(n=0, material=STEEL, width=0.02, bore_diameter=bore, module=2e-3, n_teeth=teeth)


def rotor(wheel):
    """A gear on one bearing: the smallest rotor that ROSS takes."""
    link = ross.Material(name="link", rho=0.01, E=1e15, Poisson=0.3)
    shaft = ross.ShaftElement(n=0, L=1e-4, idl=0.0, odl=1e-4, material=link)
    return ross.Rotor([shaft], [wheel], [ross.BearingElement(n=0, kxx=4e8, cxx=1e3)])


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main():
    pinion, wheel = gear(29, 0.02), gear(44, 0.025)
    backlash = {"enable": True, "initial_value": 4e-5, "error_amp": 0.0, "smooth_operator": False, "sigma": 1e5}
    square = {"enable": True, "amplitude_ratio": 0.275}
    pair = ross.MultiRotor(rotor(pinion), rotor(wheel), (0, 0), square_varying_stiffness=square, backlash=backlash)
    stiffness = timed(lambda: pair.mesh.get_stiffness_for_mesh_period("equivalent", n_points=1000))

    def run(pair, seconds):
        times = np.arange(0, seconds, STEP)
        torques = np.zeros((len(times), pair.ndof))
        for element, torque in zip(pair.disk_elements, (40.0, 40.0 * 44 / 29), strict=True):
            torques[:, int(element.n) * pair.number_dof + 5] = torque
        pair.run_time_response(800 * np.pi / 30, torques, times, method="newmark", newmark_type="robust")

    run(deepcopy(pair), 20 * STEP)  # compiles; a pair runs only once
    print(json.dumps({"stiffness": stiffness, "per_simulated_second": timed(lambda: run(pair, SECONDS)) / SECONDS}))


if __name__ == "__main__":
    main()
