"""Train the guard's classifier, and write its weights into the server. docs/guard.md has the recipe."""

import argparse
import random
from pathlib import Path

import torch

from server.guard.scanner.classifier import weights

from . import corpus, export, network, prefilter
from .examples import Examples
from .vocabulary import vocabulary


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.guard", description=__doc__)
    parser.add_argument("downloads", type=Path, help="a folder to keep the public packages in")
    parser.add_argument("--without", type=Path, help="a folder of skills that is kept for measuring")
    options = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)

    unseen = {file.parent.name for file in options.without.rglob("SKILL.md")} if options.without else set()
    public = corpus.pages(corpus.TRAINING + corpus.SUPPORT, options.downloads, unseen)
    samples = corpus.samples(calibration=False)
    words, meanings = vocabulary(public, [statements for _, statements in samples])
    examples = Examples(words, public, samples)
    trained_prefilter = prefilter.train(examples, meanings)
    designs = (network.SMALL_NETWORK, *network.ENSEMBLE)
    small_network, *ensemble = [
        network.train(design, examples, meanings, trained_prefilter) for design in designs
    ]
    uncalibrated = export.quantised(words, trained_prefilter, small_network, ensemble)
    pages = corpus.pages(corpus.CALIBRATION, options.downloads, unseen)
    weights.FILE.write_bytes(export.calibrated(uncalibrated, pages, corpus.samples(calibration=True)))


if __name__ == "__main__":
    main()
