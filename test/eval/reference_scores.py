"""Prints an outside evaluator's figures: `reference_scores.py coco|mot TRUTH RESULTS`."""

import contextlib
import json
import sys
from pathlib import Path


def coco(truth, results):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    annotations = COCO(truth)
    evaluation = COCOeval(annotations, annotations.loadRes(results), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    names = ["ap", "ap50", "ap75", "small", "medium", "large"]
    return dict(zip(names, evaluation.stats, strict=False)) | {"recall": evaluation.stats[8]}


def figures(hota, identity, clear):
    return {
        "hota": hota["HOTA"].mean(),
        "detA": hota["DetA"].mean(),
        "assA": hota["AssA"].mean(),
        "idf1": identity["IDF1"],
        "mota": clear["MOTA"],
        "misses": clear["CLR_FN"],
        "falsePositives": clear["CLR_FP"],
        "idSwitches": clear["IDSW"],
    }


def mot(truth, results):
    from trackeval import datasets, metrics

    clips, results = sorted(path.name for path in Path(truth).iterdir()), Path(results)
    dataset = datasets.MotChallenge2DBox(
        {
            "GT_FOLDER": truth,
            "TRACKERS_FOLDER": str(results.parent),
            "TRACKERS_TO_EVAL": [results.name],
            "SKIP_SPLIT_FOL": True,
            "SEQ_INFO": dict.fromkeys(clips),
        }
    )
    measures = [metrics.HOTA(), metrics.Identity(), metrics.CLEAR()]
    counts = [{} for _ in measures]
    for clip in clips:
        raw = dataset.get_raw_seq_data(results.name, clip)
        data = dataset.get_preprocessed_seq_data(raw, "pedestrian")
        for measure, by_clip in zip(measures, counts, strict=True):
            by_clip[clip] = measure.eval_sequence(data)
    overall = figures(*(m.combine_sequences(c) for m, c in zip(measures, counts, strict=True)))
    return overall | {"byClip": [figures(*(c[clip] for c in counts)) for clip in clips]}


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        scores = {"coco": coco, "mot": mot}[sys.argv[1]](*sys.argv[2:])
    print(json.dumps(scores, default=float))
