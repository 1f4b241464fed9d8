"""The task of each stage after ingest."""

from cup.tasks.encode import encode
from cup.tasks.evaluate import evaluate
from cup.tasks.index import index
from cup.tasks.negatives import negatives
from cup.tasks.profiles import profiles
from cup.tasks.publish import publish
from cup.tasks.relatedness import relatedness
from cup.tasks.split import split
from cup.tasks.train import train

TASKS = {task.name: task for task in (split, index, profiles, relatedness, negatives, encode, train, evaluate, publish)}
