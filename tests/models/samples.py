"""Small random data, and every supported model and pipeline to fit on it."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import preprocessing as prep
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, VarianceThreshold, chi2
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

ROWS = 24
WORDS = ["win", "cash", "prize", "team", "lunch", "now", "call", "the"]
MAIL, KINDS = ["win cash", "team lunch", "team win"], ["spam", "ham", "ham"]


def labels(count):
    return np.array(["ham", "spam", "work"])[np.arange(ROWS) % count]


def texts():
    random = np.random.default_rng(1)
    return [" ".join(random.choice(WORDS, random.integers(1, 7))).title() for _ in range(ROWS)]


def counts():
    return np.random.default_rng(2).poisson(0.8, (ROWS, 5))


def table():
    random = np.random.default_rng(3)
    columns = {
        "note": texts(),
        "sex": random.choice(["male", "female"], ROWS),
        "deck": random.choice([1, 2, 3], ROWS),
        "age": np.where(np.arange(ROWS) % 7 == 3, np.nan, random.uniform(1, 70, ROWS).round(1)),
        "port": pd.Series(random.choice(["S", "C", "Q"], ROWS)).mask(np.arange(ROWS) % 5 == 0),
        "fare": random.gamma(2, 9, ROWS),
        "name": [f"person {row}" for row in range(ROWS)],
    }
    return pd.DataFrame(columns).set_axis(range(100, 100 - ROWS, -1))


def mixed(**options):
    return make_column_transformer(
        (CountVectorizer(), "note"),
        (prep.OneHotEncoder(drop="if_binary"), ["sex", "deck"]),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), prep.OneHotEncoder()), ["port"]),
        (make_pipeline(SimpleImputer(add_indicator=True), prep.MinMaxScaler()), ["age"]),
        ("passthrough", ["fare"]),
        **options,
    )


def categories():
    return table()[["sex", "deck"]]


def numbers():
    return table()[["deck", "fare"]]


CLASSIFIERS = {
    "bernoulli": BernoulliNB,
    "multinomial": lambda: MultinomialNB(alpha=0.3),
    "complement": ComplementNB,
    "logistic": LogisticRegression,
    "svc": LinearSVC,
    "sgd hinge": lambda: SGDClassifier(random_state=0),
    "sgd log": lambda: SGDClassifier("log_loss", alpha=0.5, random_state=0),
    "sgd huber": lambda: SGDClassifier("modified_huber", alpha=0.5, random_state=0),
    "gaussian": GaussianNB,
    "categorical": CategoricalNB,
}
_ALL = set(CLASSIFIERS)
_DENSE, _SPARSE = _ALL - {"categorical"}, _ALL - {"categorical", "gaussian"}
_SIGNED = _DENSE - {"multinomial", "complement"}

# By name: X, the transformers, and the classifiers that scikit-learn can fit behind them.
INPUTS = {
    "dense": (counts, list, _ALL),
    "dense presence": (lambda: counts() > 0, list, _ALL),
    "lists": (lambda: counts().tolist(), list, _ALL),
    "sparse": (lambda: sparse.csc_matrix(counts()), list, _SPARSE),
    "frame": (lambda: pd.DataFrame(counts(), columns=WORDS[:5]), list, _ALL),
    "weighted matrix": (counts, lambda: [TfidfTransformer(), SelectKBest(chi2, k=3)], _SPARSE),
    "words": (texts, lambda: [CountVectorizer()], _SPARSE),
    "bigrams": (texts, lambda: [TfidfVectorizer(ngram_range=(1, 2), stop_words=["the"])], _SPARSE),
    "selected words": (
        texts,
        lambda: [CountVectorizer(), TfidfTransformer(sublinear_tf=True), SelectKBest(chi2, k=4)],
        _SPARSE,
    ),
    "words and characters": (
        texts,
        lambda: [
            make_union(CountVectorizer(), TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)))
        ],
        _SPARSE,
    ),
    "scaled words": (texts, lambda: [CountVectorizer(), prep.MaxAbsScaler()], _SPARSE),
    "standardised": (numbers, lambda: [VarianceThreshold(), prep.StandardScaler()], _SIGNED),
    "normalised": (counts, lambda: [prep.Normalizer(), SelectKBest(chi2, k=2)], _DENSE),
    "one-hot": (categories, lambda: [prep.OneHotEncoder(sparse_output=False)], _ALL),
    "one-hot array": (
        lambda: counts() % 3,
        lambda: [prep.OneHotEncoder(drop="first", min_frequency=6)],
        _SPARSE,
    ),
    "ordinal": (categories, lambda: [prep.OrdinalEncoder()], _ALL),
    "binned": (numbers, lambda: [prep.KBinsDiscretizer(3, strategy="uniform")], _SPARSE),
    "mixed": (table, lambda: [mixed(sparse_threshold=0)], _DENSE),
    "mixed, centred": (table, lambda: [mixed(sparse_threshold=0), prep.RobustScaler()], _SIGNED),
    "remainder": (
        lambda: table()[["fare", "sex", "deck"]],
        lambda: [
            make_column_transformer(
                (prep.OneHotEncoder(), make_column_selector("sex")),
                (prep.MinMaxScaler(), slice(0, 1)),
                remainder="passthrough",
            )
        ],
        _DENSE,
    ),
}


def fitted(input_name, classifier, y, **weights):
    """The fitted model, and its X."""
    make_rows, make_steps, _ = INPUTS[input_name]
    X, steps = make_rows(), make_steps()
    if not steps:
        return classifier.fit(X, y, **weights), X
    pipeline = make_pipeline(*steps, classifier)
    last = pipeline.steps[-1][0]
    return pipeline.fit(X, y, **{f"{last}__{name}": own for name, own in weights.items()}), X


def row_of(X, position):
    return X.iloc[position] if hasattr(X, "iloc") else X[position]


def mail(classifier=None, y=KINDS, **options):
    classifier = MultinomialNB() if classifier is None else classifier
    return make_pipeline(CountVectorizer(**options), classifier).fit(MAIL, y)
