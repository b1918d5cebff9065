"""Prints the got10k toolkit's figures: got10k_report.py BENCHMARK DATASET RESULTS TRACKER."""

import contextlib
import json
import sys

from got10k import experiments


def main() -> None:
    benchmark, dataset, results, tracker = sys.argv[1:]
    kind = getattr(experiments, f"Experiment{benchmark}")
    with contextlib.redirect_stdout(sys.stderr):
        experiment = kind(dataset, result_dir=results, report_dir=f"{results}/reports")
        experiment.plot_curves = lambda *_: None
        performance = experiment.report([tracker])
    json.dump(performance[tracker]["overall"], sys.stdout)


if __name__ == "__main__":
    main()
