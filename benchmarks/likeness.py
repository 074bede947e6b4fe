"""Leave-one-out error of the vote on a collection's labelled images, by how likeness is measured.

python benchmarks/likeness.py survey
"""

import argparse
import copy

import morelli
from morelli.classify import Task, Vote
from morelli.classify.likeness import Likeness
from morelli.classify.stable import weighted_vote
from morelli.stats import error_rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection")
    task = Task.of(morelli.Collection(parser.parse_args().collection, create=False))
    truth = [member.label for member in task.examples.members]
    queries = task.held_out(range(len(truth)))
    print("vote:", error_rate(truth, [v.label for v in Vote(task.examples).judge(queries)]))
    whitened = copy.copy(task)
    whitened.domain = task.domain.model_copy(update={"isolated": False})
    for name, likeness in (
        ("whitened", Likeness(whitened)),
        ("with the pixels' views", Likeness(task)),
    ):
        votes = [weighted_vote(task.examples, likeness.nearest(query)) for query in queries]
        print(f"{name}:", error_rate(truth, [task.classes[vote.argmax()] for vote in votes]))


if __name__ == "__main__":
    main()
