"""How many trials of the factorial experiment tell `body-single` from `body-dual`?

./dev python benchmarks/body.py [CHECKPOINT_FOLDER]
"""

import sys
from pathlib import Path

import cuefit as cf

DESIGN = cf.hand_design([60, 160, 320], [0, 500], stim_visual_skin=[-30, 30], stim_body_skin=0)
FITTED = ("p_", "sigma_body", "sigma_visual", "coupling")


def main():
    config = cf.load_config(Path(__file__).parents[1] / "examples/body.toml")
    values = {**cf.body_model("body-single").params, **cf.body_model("body-dual").params}
    study = cf.recover(
        config.build_models(cf.read_trials(DESIGN)),
        DESIGN,
        people=30,
        truth={name: value for name, value in values.items() if name.startswith(FITTED)} | {"lapse": 0.02},
        sizes=[120, 360, 480],
        tasks=["resp_body_x", "resp_body_skin"],
        effort=config.fit.model_copy(update={"starts": 3}),
        checkpoint=sys.argv[1] if sys.argv[1:] else None,
    )
    print(study)


if __name__ == "__main__":
    main()
