"""Acts as an annotator at the labelling page, without the browser."""

from db.data.datasets import dataset_named
from db.data.dialogues import stored_dialogues
from db.importing import import_dialogues
from db.labelling import labels
from db.labelling.actions import Action
from db.labelling.queues import Queue
from db.models.runs import active_run
from gisnn.dialogue import Dialogue, Turn
from workflows.labelling.exchange import Request, exchange, serving_for


def add_unlabelled(store, count, name="default"):
    """Every tenth dialogue is in the test split, and every tenth in the validation split."""
    splits = ["train"] * 8 + ["val", "test"]
    dialogues = [
        Dialogue([Turn("你好", target=False), Turn("请讲", "system"), Turn(f"第{at}句")], f"u{at}", splits[at % 10])
        for at in range(count)
    ]
    import_dialogues(store, name, [("bare", dialogues)])
    return dataset_named(store, name)


def turns_by_id(dataset):
    return {
        id: turn
        for stored in stored_dialogues(dataset)
        for id, turn in zip(stored.turn_ids, stored.dialogue.turns, strict=True)
    }


def current_labels(dataset):
    return {id: turn.intent for id, turn in turns_by_id(dataset).items() if turn.intent}


def annotators_in(dataset):
    return [entry.annotator for entry in labels.log(dataset) if entry.source == "person"]


class Seat:
    def __init__(self, dataset, annotator="ann", name="order", **queue):
        self.dataset, self.annotator, self.queue = dataset, annotator, Queue(name, **queue)
        self.send()

    def send(self, *actions):
        serving = serving_for(self.dataset, active_run(self.dataset), self.annotator, self.queue)
        self.answer = exchange(serving, Request(actions))
        self.upcoming, self.items = self.answer.upcoming, {item.id: item for item in self.answer.items}
        return self.answer

    @property
    def item(self):
        return self.items[self.upcoming[0]]

    def action(self, kind, text="", item=None, **details):
        item = item or next(iter(self.upcoming), None)
        stamp = {"queue": self.queue.key, "reservation": self.queue.reservation, "basis": self.queue.basis}
        return Action(
            kind, self.annotator, **stamp | {"item": item, "turn": item, "text": text, "new_intent": True} | details
        )

    def do(self, kind, text="", **details):
        self.send(action := self.action(kind, text, **details))
        return action

    def finish(self, intent="a"):
        """Labels all that the queue gives, half of the reservations at a time. Gives the items in order."""
        seen = []
        while part := self.upcoming[: (len(self.upcoming) + 1) // 2]:
            seen += [self.items[id] for id in part]
            self.send(*(self.action("label", intent, id) for id in part))
        return seen
