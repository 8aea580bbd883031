"""Tells which metadata could give a sample's intent away, such as a log's own prediction, to keep labelling blind."""

import re
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, select

from db.schema.data import intents
from gisnn.data.topics import default_topic

_TELLING_KEY = re.compile(
    "intent|pred|label|conf(?!ig)|prob|score|nlu|domain|skill|topic|categor|class|slot|(?<!trans)(?<!inter)action|"
    "意图|意圖|预测|預測|标签|標籤|标注|置信|概率|得分|领域|領域|垂域|技能|主题|话题|分类|类别|槽",
    re.IGNORECASE,
)


def telling_values(connection: Connection, dataset_id: int) -> set[str]:
    """Gives the present and former names of the intents and their topics, in lower case."""
    rows = connection.execute(select(*intents.c["name", "topic"]).filter_by(dataset_id=dataset_id))
    return {name.casefold() for row in rows for name in (*row, default_topic(row.name)) if name}


def without_hints(metadata: Mapping[str, str], telling: Collection[str]) -> dict[str, str]:
    """Leaves out each value whose key is named like a prediction or a label, or that is one of `telling_values`."""
    return {
        key: value
        for key, value in metadata.items()
        if not _TELLING_KEY.search(key) and value.strip().casefold() not in telling
    }
