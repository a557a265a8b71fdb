"""A small text-classification pipeline, which needs no download."""

from tests.models.networks.modules import need, torch

transformers = need("transformers")

WORDS = ["good", "bad", "film", "plot", "a", "un", "##watch", "##able", "!"]


def small(names=("NEGATIVE", "POSITIVE"), problem_type=None, words=WORDS, **options):
    """An untrained pipeline that reads 10 tokens at a time."""
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    vocabulary = {token: at for at, token in enumerate(tokens)}
    tokenizer = transformers.BertTokenizer(vocab=vocabulary, model_max_length=10)
    config = transformers.DistilBertConfig(
        vocab_size=len(tokens),
        dim=8,
        hidden_dim=8,
        n_layers=1,
        n_heads=2,
        max_position_embeddings=10,
        initializer_range=0.5,
        id2label=dict(enumerate(names)),
        problem_type=problem_type,
    )
    torch.manual_seed(2)
    model = transformers.DistilBertForSequenceClassification(config).eval()
    model.classifier.bias.data[-1] = 1.2  # so that it gives both labels
    return transformers.pipeline("text-classification", model=model, tokenizer=tokenizer, **options)
