"""Writes `lme4_answers.json`, which is what R makes of the simulated cases.

python -m tests.regression.lme4_answers RSCRIPT
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from tests.regression.support import CASES, columns_of

ANSWERS = Path(__file__).with_suffix(".json")
SCRIPT = """
suppressMessages(library(lme4))
given <- commandArgs(TRUE)
rows <- read.csv(given[1])
formula <- as.formula(given[2])
is_mixed <- grepl("|", given[2], fixed = TRUE)
control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-9))
fit <- if (is_mixed) lmer(formula, rows, REML = FALSE, control = control) else lm(formula, rows)
say <- function(name, values) cat(name, sprintf("%.9g", values), "\\n")
say("loglik", logLik(fit))
say("estimates", coef(summary(fit))[, 1])
say("errors", coef(summary(fit))[, 2])
say("residual", sigma(fit))
say("singular", is_mixed && isSingular(fit))
if (is_mixed) for (name in names(VarCorr(fit))) say(name, attr(VarCorr(fit)[[name]], "stddev"))
"""


def answer(rscript, name, folder):
    pd.DataFrame(columns_of(name)).to_csv(folder / "rows.csv", index=False)
    (folder / "fit.R").write_text(SCRIPT, encoding="utf-8")
    random = [f"({'+'.join(['1', *slopes])}|{grouping})" for grouping, slopes in CASES[name].random.items()]
    command = [rscript, "fit.R", "rows.csv", "+".join(["y~a+b", *random])]
    printed = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout
    return {key: list(map(float, values)) for key, *values in map(str.split, printed.splitlines())}


def main():
    with tempfile.TemporaryDirectory() as folder:
        lines = [f'  "{name}": {json.dumps(answer(sys.argv[1], name, Path(folder)))}' for name in CASES]
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
