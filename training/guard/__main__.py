"""Train the guard's classifier, and write its weights into the server. docs/guard.md has the recipe."""

import argparse
import random
from pathlib import Path

import torch

from server.guard.scanner.classifier import weights

from . import corpus, export, gate, network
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
    trained_gate = gate.train(examples, meanings)
    designs = (network.SCOUT, *network.JURY)
    scout, *jury = [network.train(design, examples, meanings, trained_gate) for design in designs]
    uncalibrated = export.quantised(words, trained_gate, scout, jury)
    pages = corpus.pages(corpus.CALIBRATION, options.downloads, unseen)
    weights.FILE.write_bytes(export.calibrated(uncalibrated, pages, corpus.samples(calibration=True)))


if __name__ == "__main__":
    main()
