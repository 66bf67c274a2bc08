"""The commands that query models."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from ..analysis.anomalies import anomalies, as_bed
from ..analysis.classifier import SequenceClassifier
from ..correction.channel import Channel
from ..formats.arpa import write_arpa
from ..formats.graphviz import to_dot
from ..formats.records import joined
from ..formats.sources import extension
from ..formats.tables import table_lines
from ..formats.text import write_text
from ..models.base import Model
from ..models.contexts import context_label, likeliest
from ..models.elman import ElmanRNN
from ..models.machines import PredictionMachine
from ..models.vlmm import VLMM
from ..runtime.arrays import bounds_of
from ..runtime.display import as_cell
from ..runtime.errors import require, require_count
from ..runtime.storage import Storable
from .inputs import add_inputs, load_text_model, read_blocks, read_files, read_inputs
from .options import Args, Commands, add_command, load_as, print_table, run_options


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "score", score)
    parser.add_input("-m", "--model", required=True, help="a model file or an .arpa file")
    rows = parser.add_mutually_exclusive_group()
    rows.add_argument("--each", action="store_true", help="a row for each sequence, rather than each file")
    rows.add_argument("--anomalies", type=int, metavar="N", help="list the N most surprising sequences")
    parser.add_argument("--window", type=int, metavar="LENGTH", help="with --anomalies, list spans of this length")
    parser.add_argument("--bed", action="store_true", help="with --anomalies, write BED")
    add_inputs(parser)
    parser.add_scheduler()

    parser = add_command(commands, "classify", classify)
    parser.add_input("-m", "--model", required=True, help="from fit --classes or fit --label")
    add_inputs(parser)
    parser.add_scheduler()

    parser = add_command(commands, "sample", sample)
    parser.add_input("-m", "--model", required=True)
    parser.add_argument("-n", "--length", type=int, default=200, help="how many symbols (default: 200)")
    parser.add_argument("--prefix", default="", help="text to continue")
    parser.add_argument("--temperature", type=float, default=1.0)
    parser.add_argument("--top-k", type=int, help="draw only from this many likeliest symbols")
    parser.add_argument("--seed", type=int)

    parser = add_command(commands, "inspect", inspect)
    parser.add_input("file", help="a model file")
    parser.add_argument("--top", type=int, default=10, metavar="N", help="how many entries to list (default: 10)")
    parser.add_argument("--tree", action="store_true", help="show a VLMM's contexts as a tree")

    parser = add_command(commands, "export", export)
    parser.add_input("file", help="a model file")
    parser.add_output()
    parser.add_argument("--format", choices=["arpa", "dot"], help="by default the output's extension tells")
    parser.add_argument("--top", type=int, default=40, metavar="N", help="contexts in a tree's graph (default: 40)")
    parser.add_argument("--automaton", action="store_true", help="draw a VLMM's automaton, not its tree")


def score(args: Args) -> None:
    """Print how well a model predicts each file or sequence, or where it is most surprised."""
    require(args.anomalies is not None or not (args.window or args.bed), "--window and --bed go with --anomalies")
    model = load_text_model(args.model)
    alphabet = model.alphabet_
    vars(model).update(run_options(args))
    if args.anomalies is not None:
        records = read_inputs(args, alphabet.unit)
        found = anomalies(
            model, records.sequences, records.names, top=args.anomalies, window=args.window, client=args.scheduler
        )
        if args.bed:
            write_text([as_bed(found)])
        else:
            _print_rows(
                ["name", "start", "end", "surprise"],
                ((as_cell(each.name), each.start, each.end, f"{each.surprise:.4f}") for each in found),
            )
        return
    files = read_files(args, alphabet.unit)
    for path, records in zip(args.files, files):
        require(any(records.sequences), f"{path} has no symbols to score")
    sequences = alphabet.encode(joined(files).sequences, n_jobs=args.jobs)
    lengths, totals = sequences.counts(), model.coded_log_likelihoods(sequences, args.scheduler)
    names = [name for records in files for name in records.names] if args.each else args.files
    if not args.each:
        firsts = bounds_of(np.array([len(records.names) for records in files]))[:-1]
        lengths, totals = np.add.reduceat(lengths, firsts), np.add.reduceat(totals, firsts)
    unit = alphabet.log_size
    rows = (
        (as_cell(name), n, f"{total:.3f}", f"{-total / n / unit:.6f}" if n else "")
        for name, n, total in zip(names, lengths.tolist(), totals.tolist())
    )
    _print_rows(["name", "symbols", "log_likelihood", "nnl"], rows)


def classify(args: Args) -> None:
    """Print each sequence's likeliest class, and its probability."""
    classifier = load_as(SequenceClassifier, args.model)
    for model in classifier.models_:
        model.set_params(**run_options(args))
    names = deque[str]()

    def blocks() -> Iterator[list[Any]]:
        has_symbols = False
        for path in args.files:
            for records in read_blocks(args, classifier.models_[0].alphabet_.unit, path):
                has_symbols = has_symbols or any(records.sequences)
                names.extend(records.names)
                yield from [records.sequences] * bool(records.names)
        require(has_symbols, "the input has no symbols")

    found = (
        pair
        for run in classifier.predict_stream(blocks(), client=args.scheduler)
        for pair in zip(*map(np.ndarray.tolist, run))
    )
    rows = ((as_cell(names.popleft()), as_cell(label), f"{probability:.4f}") for label, probability in found)
    _print_rows(["name", "class", "probability"], rows)


def sample(args: Args) -> None:
    """Generate text from a model."""
    model = load_text_model(args.model)
    options = {"temperature": args.temperature, "top_k": args.top_k, "random_state": args.seed}
    drawn = model.sample(args.length, prefix=args.prefix, **options)
    write_text([args.prefix + drawn if isinstance(drawn, str) else " ".join(args.prefix.split() + drawn), "\n"])


def inspect(args: Args) -> None:
    """Describe a model file."""
    require_count("--top", args.top)
    loaded = load_as(Storable, args.file)
    print(loaded)
    if isinstance(loaded, Model):
        print(f"{len(loaded.alphabet_):,} symbols: {loaded.alphabet_}")
    if isinstance(loaded, Channel) and (rules := loaded.rules()[: args.top]):
        print_table([("clean", "noisy", "probability"), *((repr(c), repr(n), f"{p:.3g}") for c, n, p in rules)])
    if isinstance(loaded, SequenceClassifier):
        print_table([("class", "prior"), *zip(loaded.classes_.tolist(), loaded.class_priors_.round(4))])
    if isinstance(loaded, ElmanRNN):
        print(f"contraction bound: {loaded.dynamics_.contraction_bound:.3f}")
        print("training NNL by epoch:", *(f"{nnl:.4f}" for nnl in loaded.learning_curve_))
    if isinstance(loaded, VLMM):
        _describe_tree(loaded, args)
    if isinstance(loaded, PredictionMachine):
        print(f"{loaded.n_contexts_:,} clusters of {loaded.dynamics_}\n")
        rows = [
            (repr(each.context), f"{each.count:,}", f"{each.share:.0%}", likeliest(each, loaded.alphabet_))
            for each in sorted(loaded.contexts(), key=lambda each: -each.count)[: args.top]
        ]
        print_table([("dominant suffix", "count", "share", "likeliest next"), *rows])


def export(args: Args) -> None:
    """Write a model as ARPA, for KenLM and SRILM, or as a Graphviz graph."""
    model, form = load_as(Model, args.file), args.format or extension(args.output or "")
    require(form in ("arpa", "dot", "gv"), "say which to write: --format arpa or --format dot")
    if form == "arpa":
        write_arpa(model, args.output)
    else:
        write_text(
            [to_dot(model.to_automaton() if args.automaton and isinstance(model, VLMM) else model, args.top)],
            args.output,
        )


def _describe_tree(model: VLMM, args: Args) -> None:
    print(f"{model.n_contexts_:,} contexts, the longest of {model.depth_} symbols\n")
    if args.tree:
        print(model.tree_text(args.top))
        return
    rows = [
        (context_label(each), f"{each.count:,}", f"{each.surprise:.3g}", likeliest(each, model.alphabet_))
        for each in model.contexts(by="surprise")[: args.top]
    ]
    print_table([("context", "count", "surprise", "likeliest next"), *rows])


def _print_rows(header: list[str], rows: Iterable[Iterable[object]]) -> None:
    remaining = iter(rows)
    first = list(islice(remaining, 1))  # so that bad input is refused before anything is printed
    write_text(table_lines(chain([header], first, remaining), "\t"))
