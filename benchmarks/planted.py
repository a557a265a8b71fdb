"""Planted problems and false alarms on real data, beside skore's checks and cleanlab's Datalab.

Run: uv run --group benchmarks python -m benchmarks.planted FILE:LABEL[:TEXT] ...

A problem counts as found where a finding of its kind names it. The peers have no such names for
most, so they get the credit for any alarm that points at it: see `skore_alarms` and
`cleanlab_alarms`. They are given a logistic regression, as they need a scikit-learn model.
"""

import argparse
import contextlib
import io
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import nbx_widgets as nbx
from benchmarks.corpora import typed_frame

LABEL = "label"
_MOST_ROWS, _MOST_LABELS = 3000, 20
_NEW_SHARE = 0.25
_ALARMS = ("leak", "weak slice", "drift", "new kind")


@dataclass(frozen=True)
class Case:
    train: pd.DataFrame
    new: pd.DataFrame
    text: str | None
    spare: pd.DataFrame  # rows of a topic that is in neither
    subject: object = None  # what a finding has to name, or else:
    rows: frozenset = frozenset()  # the rows that it has to be mostly about

    @property
    def columns(self) -> list[str]:
        return [name for name in self.train if name != LABEL]


def split(table: pd.DataFrame, text: str | None, random: np.random.Generator) -> Case:
    sizes = table[LABEL].value_counts()
    labels = random.permutation(sizes.index[sizes >= 20])
    spare = table[table[LABEL].isin(labels[_MOST_LABELS:][:1])]
    table = table[table[LABEL].isin(labels[:_MOST_LABELS])]
    table = table.iloc[random.permutation(len(table))[:_MOST_ROWS]].reset_index(drop=True)
    cut = int(len(table) * _NEW_SHARE)
    return Case(table[cut:], table[:cut], text, spare)


def any_labels(case: Case, count: int, random: np.random.Generator) -> np.ndarray:
    return random.choice(case.train[LABEL].unique(), count)


# Each plants one problem.


def leak(case: Case, random: np.random.Generator) -> Case:
    """A column that copies the label but in 2% of the rows; or a word in 97% of one label's."""
    train = case.train.copy()
    if case.text:
        label = random.choice(train[LABEL].unique())
        marked = (train[LABEL] == label) & (random.random(len(train)) < 0.97)
        train.loc[marked, case.text] += " escalated"
        return replace(case, train=train, subject="escalated")
    copied = train[LABEL].mask(
        random.random(len(train)) < 0.02, any_labels(case, len(train), random)
    )
    train["status"] = copied.str.replace(" ", "_")
    return replace(
        case,
        train=train,
        new=case.new.assign(status=case.new[LABEL].str.replace(" ", "_")),
        subject="status",
    )


def no_skill(case: Case, random: np.random.Generator) -> Case:
    train, new = (
        rows.assign(**{LABEL: random.permutation(rows[LABEL])}) for rows in (case.train, case.new)
    )
    return replace(case, train=train, new=new)


def weak_slice(case: Case, random: np.random.Generator) -> Case:
    """One row in eight comes from a branch, or has a word, where 60% of the labels are wrong."""
    train = case.train.copy()
    branches = random.choice(list("ABCDEFGH"), len(train) + len(case.new))
    inside = branches[: len(train)] == "C"
    labels = np.sort(train[LABEL].unique())
    others = labels.searchsorted(train[LABEL]) + random.integers(1, len(labels), len(train))
    is_wrong = inside & (random.random(len(train)) < 0.6)
    train[LABEL] = np.where(is_wrong, labels[others % len(labels)], train[LABEL])
    planted = replace(case, rows=frozenset(train.index[inside]))
    if case.text:
        train.loc[inside, case.text] += " forwarded"
        return replace(planted, train=train, subject="forwarded")
    train, new = (
        train.assign(branch=branches[: len(train)]),
        case.new.assign(branch=branches[len(train) :]),
    )
    return replace(planted, train=train, new=new, subject="branch = C")


def confused_labels(case: Case, random: np.random.Generator) -> Case:
    """Half of the rows of one of the three commonest labels get another name."""
    train, label = case.train.copy(), random.choice(case.train[LABEL].value_counts().index[:3])
    pair = train[LABEL] == label
    train.loc[pair & (random.random(len(train)) < 0.5), LABEL] = f"{label} too"
    return replace(
        case, train=train, subject=(label, f"{label} too"), rows=frozenset(train.index[pair])
    )


def duplicates(case: Case, random: np.random.Generator) -> Case:
    """2% of the rows are there again, with another label."""
    copies = case.train.sample(frac=0.02, random_state=random)
    labels = case.train[LABEL].unique()
    others = [random.choice(labels[labels != label]) for label in copies[LABEL]]
    added = copies.assign(**{LABEL: others}).set_axis(copies.index + 10**6)
    rows = frozenset([*copies.index, *added.index])
    return replace(case, train=pd.concat([case.train, added]), rows=rows)


def drift(case: Case, random: np.random.Generator) -> Case:
    """Move one of the three most informative columns, or put such a word into 40% of the rows."""
    new = case.new.copy()
    model = nbx.explainer(case.train, label=LABEL, text=case.text, model="naive-bayes")
    name = random.choice(model.information.nlargest(3).index)
    if case.text:
        new.loc[random.random(len(new)) < 0.4, case.text] += f" {name}"
    elif new[name].dtype.kind in "if":
        new[name] += case.train[name].std()
    else:
        new.loc[random.random(len(new)) < 0.4, name] = case.train[name].value_counts().index[-1]
    return replace(case, new=new, subject=name)


def new_kind(case: Case, random: np.random.Generator) -> Case:
    """A tenth of the new rows are on another topic, or have a value that no training row has."""
    added = case.new.sample(frac=0.1, random_state=random)
    if case.text:
        added = case.spare.sample(min(len(added), len(case.spare)), random_state=random)
        added = added.assign(**{LABEL: case.new[LABEL].iloc[0]})
    elif added[name := random.choice(case.columns)].dtype.kind in "if":
        added[name] += 2 * (case.train[name].max() - case.train[name].min())
    else:
        added[name] = "unheard of"
    added = added.set_axis(range(10**6, 10**6 + len(added)))
    return replace(case, new=pd.concat([case.new, added]), rows=frozenset(added.index))


PLANTS: dict[str, Callable[[Case, np.random.Generator], Case]] = {
    "leak": leak,
    "no skill": no_skill,
    "weak slice": weak_slice,
    "confused labels": confused_labels,
    "duplicates": duplicates,
    "drift": drift,
    "new kind": new_kind,
}

# Each gives alarms: a kind, what it names, and its rows.
Alarm = tuple[str, object, set]


def own_alarms(case: Case, model: str) -> Iterator[Alarm]:
    explainer = nbx.explainer(case.train, label=LABEL, text=case.text, model=model)
    for table in explainer.findings(), explainer.findings(case.new):
        for finding in table.itertuples():
            yield finding.kind, finding.subject, set(finding.rows)


def encoder(case: Case, words: int):
    if case.text:
        vectoriser = TfidfVectorizer(max_features=words, stop_words="english")
        return make_column_transformer((vectoriser, case.text), sparse_threshold=0)
    return make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
        sparse_threshold=0,
    )


def encoded(case: Case, words: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    fitted = encoder(case, words).fit(case.train[case.columns])
    names = fitted.get_feature_names_out()
    train, new = (
        pd.DataFrame(fitted.transform(rows), columns=names) for rows in (case.train, case.new)
    )
    return train, new


def skore_alarms(case: Case) -> Iterator[Alarm]:
    """Its golden feature is a leak, and underfitting is no skill. It has nothing for the others."""
    from skore import EstimatorReport

    X, _ = encoded(case, words=60)  # it fits a model for each feature
    y, cut = case.train[LABEL].to_numpy(object), len(X) // 4
    report = EstimatorReport(
        LogisticRegression(max_iter=200),
        X_train=X[cut:],
        y_train=y[cut:],
        X_test=X[:cut],
        y_test=y[:cut],
    )
    others = [f"SKD{code:03}" for code in range(1, 17) if code not in (2, 11)]
    summary = report.checks.summarize(ignore=others)
    for alarm in pd.concat([summary.frame("issue"), summary.frame("tip")]).itertuples():
        if alarm.code == "SKD002":
            yield "no skill", None, set()
        else:
            is_named = isinstance(case.subject, str) and case.subject in alarm.explanation
            yield "leak", case.subject if is_named else "another", set()


def cleanlab_alarms(case: Case) -> Iterator[Alarm]:
    """Audit the training rows and then the new ones, in that order, which drift would break."""
    from cleanlab import Datalab
    from cleanlab.dataset import find_overlapping_classes
    from cleanlab.outlier import OutOfDistribution

    X, new = encoded(case, words=500)
    labels, y = np.unique(case.train[LABEL].to_numpy(object), return_inverse=True)
    chances = cross_val_predict(LogisticRegression(max_iter=200), X, y, method="predict_proba")
    lab = Datalab({LABEL: y}, label_name=LABEL, verbosity=0)
    kinds = {"near_duplicate": {}, "underperforming_group": {}}
    lab.find_issues(features=X.to_numpy(), pred_probs=chances, issue_types=kinds)
    both = Datalab({"row": np.arange(len(X) + len(new))}, verbosity=0)
    both.find_issues(features=np.vstack([X, new]), issue_types={"non_iid": {}})

    def flagged(audit, issue: str) -> np.ndarray:
        return np.asarray(audit.issues.get(f"is_{issue}_issue", np.zeros(len(audit.issues), bool)))

    for kind, issue in ("duplicates", "near_duplicate"), ("weak slice", "underperforming_group"):
        if rows := set(case.train.index[flagged(lab, issue)]):
            yield kind, None, rows
    if flagged(both, "non_iid").any():
        yield "drift", case.subject, set()
    # An alarm where three times as many new rows are outliers as training rows are.
    outliers = OutOfDistribution()
    least = np.quantile(outliers.fit_score(features=X.to_numpy(), verbose=False), 0.01)
    is_outlier = outliers.score(features=new.to_numpy()) < least
    if is_outlier.mean() > 0.03:
        yield "new kind", None, set(case.new.index[is_outlier])
    pair = find_overlapping_classes(y, chances).iloc[0]
    yield "confused labels", tuple(sorted(labels[[int(pair.iloc[0]), int(pair.iloc[1])]])), set()


def is_found(kind: str, case: Case, alarms: list[Alarm]) -> bool:
    """Tell whether an alarm names the problem; or those mostly about its rows hold a third."""
    alarms = [alarm for alarm in alarms if alarm[0] == kind]
    if kind == "no skill":
        return bool(alarms)
    covered = set()
    for _, subject, rows in alarms:
        if subject is not None and case.subject is not None:
            if subject == case.subject or (kind == "weak slice" and case.subject in subject):
                return True
        elif kind == "duplicates" or len(rows & case.rows) >= len(rows) / 2:
            covered |= rows & case.rows  # the data may have duplicates of its own
    return bool(covered) and len(covered) >= len(case.rows) / 3


def tables(cases: list[str]) -> Iterator[tuple[str, pd.DataFrame, str | None]]:
    for case in cases:
        path, label, *text = case.split(":")
        data = nbx.load(path, label, text=text or None)
        kinds = {name: column.kind for name, column in data.featurizer.columns.items()}
        columns = text or [name for name in kinds if kinds[name] in ("number", "category")]
        frame = typed_frame(data).dropna(subset=data.label_column)
        table = frame[columns].rename(columns=lambda name: f"x{name}" if name.isdecimal() else name)
        yield (
            data.name,
            table.assign(**{LABEL: "is " + frame[data.label_column].astype(str)}),
            next(iter(text), None),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", metavar="FILE:LABEL[:TEXT]")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--model", default="logistic")
    parser.add_argument("--tools", nargs="+", default=["nbx_widgets", "skore", "cleanlab"])
    options = parser.parse_args()
    tools = {
        "nbx_widgets": lambda case: own_alarms(case, options.model),
        "skore": skore_alarms,
        "cleanlab": cleanlab_alarms,
    }
    loaded, results = list(tables(options.files)), defaultdict(lambda: defaultdict(list))
    texts = [(name, table.rename(columns={text: "text"})) for name, table, text in loaded if text]
    for name, table, text in loaded:
        for seed in range(options.seeds):
            random = np.random.default_rng(seed)
            clean = split(table, text, random)
            if text and clean.spare.empty:  # it has no label to spare, so another file lends one
                other = next(other for known, other in texts if known != name)
                topic = other[other[LABEL] == random.choice(other[LABEL].unique())]
                clean = replace(clean, spare=topic.rename(columns={"text": text}))
            cases = {kind: plant(clean, random) for kind, plant in PLANTS.items()}
            for tool in options.tools:
                for kind, case in {**cases, "random split": clean}.items():
                    if tool == "skore" and kind not in ("leak", "no skill", "random split"):
                        results[tool][kind].append(False)
                        continue
                    with (
                        warnings.catch_warnings(action="ignore"),
                        contextlib.redirect_stdout(io.StringIO()),
                    ):
                        alarms = list(tools[tool](case))
                    outcomes = {}
                    raised = {alarm[0] for alarm in alarms}
                    if kind == "random split":  # real data may have real weak slices
                        outcomes["false alarm, random split"] = bool(
                            raised & {"leak", "drift", "new kind"}
                        )
                    else:
                        outcomes[kind] = is_found(kind, case, alarms)
                    if kind == "no skill":
                        outcomes["false alarm, shuffled labels"] = bool(raised & set(_ALARMS))
                    for row, outcome in outcomes.items():
                        results[tool][row].append(outcome)
                        if tool == "nbx_widgets" and outcome == row.startswith("false"):
                            named = [alarm[:2] for alarm in alarms]
                            print(f"{name}, seed {seed}, {row} {case.subject}: {named}", flush=True)
    counts = {
        tool: {row: f"{sum(runs)} of {len(runs)}" for row, runs in rows.items()}
        for tool, rows in results.items()
    }
    print(pd.DataFrame(counts).to_string())


if __name__ == "__main__":
    main()
