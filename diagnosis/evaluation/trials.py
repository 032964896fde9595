"""Diagnosis methods compared on equal terms: the same recordings, folds and seeds."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from typing import Any

import numpy as np

from geartwin.diagnosis.evaluation.comparison import Comparison, MethodResult, Run
from geartwin.diagnosis.evaluation.scores import commonest_answer, score
from geartwin.diagnosis.evaluation.splits import Fold, check_split, make_folds, strictest_split
from geartwin.diagnosis.examples import Examples
from geartwin.diagnosis.model import Training
from geartwin.diagnosis.registry import DEFAULT_METHOD, model_type, usable_type
from geartwin.diagnosis.result import Diagnosis
from geartwin.simulation.aliases import Array, Progress, no_progress
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers, is_local, parallel_map
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox

_HELD_SAMPLES = 1 << 27  # 1 GB of signals stays in memory; the rest is read anew for each fold
_DIGESTED_SAMPLES = 4096


def evaluate(
    gearbox: Gearbox,
    examples: Examples,
    methods: Sequence[str] = (DEFAULT_METHOD,),
    *,
    split: str | None = None,
    folds: int = 5,
    test: Examples | None = None,
    synthetic: Examples | None = None,
    seeds: Sequence[int] = (0,),
    healthy_only: bool = False,
    shuffle_labels: bool = False,
    false_alarm_rate: float = 0.01,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    workers: Workers = None,
    progress: Progress = no_progress,
    clock: Callable[[], float] = time.perf_counter,
) -> Comparison:
    """Cross-validate methods on `examples`, or train on all of them and answer `test`.

    `synthetic` recordings join every training set and are never tested. `healthy_only` keeps the faulty ones of
    `examples` out of training. `shuffle_labels` deals the labels out at random first, which must score chance.
    `settings` holds each method's own, by its name. A method that cannot learn from the data is reported as refused.
    """
    methods, seeds = list(dict.fromkeys(methods)), list(dict.fromkeys(seeds))
    for method in methods:
        model_type(method)
    if not (methods and seeds and len(examples if test is None else test)):
        raise InputError("An evaluation takes at least one method, one seed and one recording to test.")
    if test is not None and split is not None:
        raise InputError("Give recordings to test, or a way to split, not both.")
    check_split(split or "recording", folds)
    base = Training(gearbox, false_alarm_rate=false_alarm_rate)
    everything = examples + (test or Examples())
    for fault in (fault for truth in everything.truths for fault in truth.all_faults):
        gearbox.check_gear(fault.gear, ())
    read, outlines, prints = _read_once(everything + (synthetic or Examples()), progress)
    own, borrowed = np.split(np.arange(len(read)), [len(everything)])
    everything, outlines = read.take(own), outlines[: len(own)]
    split = "test" if test is not None else split or strictest_split(outlines)
    base = replace(base, synthetic=read.take(borrowed))

    trials: list[_Trial] = []
    for seed in seeds:
        truths = everything.truths
        if shuffle_labels:
            truths = [truths[index] for index in np.random.default_rng(seed).permutation(len(truths))]
        given = [Fold(*np.split(np.arange(len(truths)), [len(examples)]))]
        for fold in given if test is not None else make_folds(Examples(outlines, truths), split, folds, seed):
            if len(twice := fold.test[np.isin(prints[fold.test], prints[np.append(fold.train, borrowed)])]):
                raise InputError(f"{outlines[twice[0]].name} would be both trained on and tested. Give it only once.")
            measured, tested = (Examples(everything.recordings, truths).take(side) for side in (fold.train, fold.test))
            training = replace(base, measured=measured.healthy() if healthy_only else measured, seed=seed)
            trials.append(_Trial(_without_cases_of(tested, training) if split == "fault" else training, tested))

    answers, refusals = _run_all(
        {name: (settings or {}).get(name, {}) for name in methods}, trials, workers, progress, clock
    )
    results = {name: _result(trials, answers[name], everything) for name in methods if name not in refusals}
    if not results:
        raise InputError("\n".join(f"{method}: {reason}" for method, reason in refusals.items()))
    tested_truths = [truth for trial in trials if trial.training.seed == seeds[0] for truth in trial.tested.truths]
    chance = commonest_answer(tested_truths, gearbox, everything.truths)
    return Comparison(split, len(trials) // len(seeds), len(tested_truths), results, refusals, chance)


@dataclass(frozen=True)
class _Trial:
    training: Training
    tested: Examples


@dataclass(frozen=True)
class _Answers:
    diagnoses: list[Diagnosis]
    train_seconds: float
    answer_seconds: float


def _read_once(examples: Examples, progress: Progress) -> tuple[Examples, list[Recording], Array]:
    """The examples with as many in memory as fit; each recording without its signals; and a digest of its start."""
    held, outlines, prints, samples = [], [], [], 0
    for recording in examples.recordings:
        outlines.append(recording.replace(signals=np.empty((len(recording.channels), 0))))
        samples += recording.samples * len(recording.channels)
        if samples <= _HELD_SAMPLES:
            recording = recording.replace(signals=recording.signals)
            held.append(recording)
        prints.append(sha256(recording.source[:, :_DIGESTED_SAMPLES].tobytes()).hexdigest())
        progress("Reading", len(outlines), len(examples))
    rest = examples.take(range(len(held), len(examples)))
    return Examples(held, examples.truths[: len(held)]) + rest, outlines, np.array(prints)


def _without_cases_of(tested: Examples, training: Training) -> Training:
    unseen, synthetic = {truth.case for truth in tested.truths}, training.synthetic
    kept = (index for index, truth in enumerate(synthetic.truths) if truth.case not in unseen)
    return replace(training, synthetic=synthetic.take(kept))


def _run_all(
    settings: Mapping[str, Mapping[str, Any]],
    trials: list[_Trial],
    workers: Workers,
    progress: Progress,
    clock: Callable[[], float],
) -> tuple[dict[str, list[_Answers]], dict[str, str]]:
    """Each method's answers to the trials, and why any could not give them.

    A cluster shares out all methods' trials. Local threads share each trial's work, so that its times are its own.
    """
    answers: dict[str, list[_Answers]] = {method: [] for method in settings}
    refusals: dict[str, str] = {}
    jobs = ((method, trial) for method in settings for trial in trials if method not in refusals)
    if is_local(workers):
        outcomes: Iterator[tuple[str, _Answers | str]] = map(partial(_run, settings, workers, clock), jobs)
    else:
        outcomes = parallel_map(partial(_run, settings, 1, clock), jobs, workers)
    for method, outcome in outcomes:
        if isinstance(outcome, str):
            refusals.setdefault(method, outcome)
        else:
            answers[method].append(outcome)
        progress(method, len(trials) if method in refusals else len(answers[method]), len(trials))
    return answers, refusals


def _run(
    settings: Mapping[str, Mapping[str, Any]], workers: Workers, clock: Callable[[], float], job: tuple[str, _Trial]
) -> tuple[str, _Answers | str]:
    """The method, with its answers or its refusal."""
    (method, trial), start = job, clock()
    try:
        model = usable_type(method).train(replace(trial.training, workers=workers), **settings[method])
        trained = clock()
        diagnoses = model.diagnose_all(trial.tested.recordings, workers)
    except InputError as error:
        return method, str(error)
    return method, _Answers(diagnoses, trained - start, clock() - trained)


def _result(trials: list[_Trial], answers: list[_Answers], everything: Examples) -> MethodResult:
    runs = []
    for seed in dict.fromkeys(trial.training.seed for trial in trials):
        pairs = [(trial, answer) for trial, answer in zip(trials, answers, strict=True) if trial.training.seed == seed]
        truths = tuple(truth for trial, _ in pairs for truth in trial.tested.truths)
        diagnoses = tuple(diagnosis for _, answer in pairs for diagnosis in answer.diagnoses)
        runs.append(
            Run(seed, truths, diagnoses, score(truths, diagnoses, trials[0].training.gearbox, everything.truths))
        )
    # Medians, because the first trial also pays for imports and compilation.
    seconds = np.median([(each.train_seconds, each.answer_seconds / len(each.diagnoses)) for each in answers], axis=0)
    return MethodResult(tuple(runs), *seconds.tolist())
