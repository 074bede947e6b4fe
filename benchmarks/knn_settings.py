"""Error and time of `knn` on labelled images alone, by image size and example order.

Each query is a labelled image whose examples are drawn from the others. This is how a domain's
`image_size` and the default order are chosen without touching test data.

    python benchmarks/knn_settings.py survey --sizes 128 192 256 --images 60
"""

import argparse
import time

import numpy as np

import morelli
from morelli.classify import Examples, Knn, Query, Vote
from morelli.classify.methods import ORDERS, Method
from morelli.knowledge.vectors import image_encoder_of
from morelli.stats import error_rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection")
    parser.add_argument("--sizes", type=int, nargs="+", default=[128, 192, 256])
    parser.add_argument("--orders", nargs="+", default=ORDERS)
    parser.add_argument("--images", type=int, default=60)
    parser.add_argument("--model")
    options = parser.parse_args()

    collection = morelli.Collection(options.collection, create=False)
    examples = Examples.of(collection, image_encoder_of(collection))
    chosen = np.random.default_rng(0).permutation(len(examples.members))[: options.images]
    queries = [
        Query(collection.items.copy(examples.members[n].copy), vector, examples.nearest(vector, 5))
        for n, vector in zip(chosen, examples.vectors[chosen], strict=True)
    ]

    def report(name: str, method: Method) -> None:
        start = time.perf_counter()
        labels = [examples.classes[method.probabilities([query]).argmax()] for query in queries]
        rate = error_rate([examples.members[n].label for n in chosen], labels)
        seconds = (time.perf_counter() - start) / len(queries)
        print(f"{name:24} {rate}  {seconds:.1f} s an image", flush=True)

    report("vote", Vote(examples))
    model = morelli.Model(options.model)
    for order in options.orders:
        for size in options.sizes:
            report(f"{size} px, {order}", Knn(examples, collection, model, order, size))


if __name__ == "__main__":
    main()
