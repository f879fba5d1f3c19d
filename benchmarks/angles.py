"""Likelihoods on the circle against a brute-force sum: python benchmarks/angles.py [MODEL ...]"""

import sys
import time
from pathlib import Path

import cuefit as cf

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import circle_oracle

MODELS = ("segregation", "fusion", "causal-averaging", "causal-selection", "causal-matching")
NOISE = ((4, 12), (25, 60), (60, 60))
GRID = 1500  # points along each measurement


def main(names: list[str]) -> None:
    design = cf.factorial({"visual": [170], "auditory": [-170, 60]}, alone=False)
    print("model, sigma_visual, sigma_auditory, motor_sd: error in nats on 1,000 answers, CPU seconds")
    for name in names:
        for motor_sd in (0, 8):
            for visual, auditory in NOISE:
                p = {"sigma_visual": visual, "sigma_auditory": auditory, "motor_sd": motor_sd}
                p |= {"prior_mean": 150, "prior_sd": 70, "lapse": 0.01}
                model = cf.Model(name, p | ({"p_common": 0.5} if "causal" in name else {}), period=360)
                trials, start = cf.simulate(model, design, 1, repeats=250), time.process_time()
                loglik, seconds = cf.loglik(model, trials), time.process_time() - start
                error = loglik - circle_oracle.loglik(name, model.params, trials, GRID)
                print(f"{name}, {visual}, {auditory}, {motor_sd}: {error:+.3f}, {seconds:.0f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(MODELS))
