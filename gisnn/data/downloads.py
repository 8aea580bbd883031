"""Lists the public corpora and downloads them. The sample dataset comes with the package."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from gisnn.dialogue import Split
from gisnn.errors import InputError
from gisnn.messages import Message

SAMPLE_FILE = Path(__file__).parents[1] / "sample" / "dialogues.jsonl"
_HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Download:
    path: str
    sha256: str
    split: Split | None = None


@dataclass(frozen=True)
class PublicCorpus:
    title: str
    credit: str
    origin: str  # owner, repository and commit
    files: tuple[Download, ...]


CORPORA = {
    "ccks2018": PublicCorpus(
        Message("CCKS2018 task 2"),
        Message("Labelled by the organisers of CCKS2018. No licence is stated."),
        "poemyaya/ccks2018task2/c305b3f91c5d89da5f256642bc519cab6ce68112",
        (
            Download("data/train.txt", "e79ccd9dcae9165be584b927f32da8e2e5baadfbc6014959c9239a22601582af"),
            Download("data/t2_test_set.txt", "4bd7f75ea99399f0d5be33bc177547208016e93d02cf5633ea579facd51d168f"),
        ),
    ),
    "nlpcc2018": PublicCorpus(
        Message("NLPCC 2018 task 4"),
        Message("Labelled by the organisers of NLPCC 2018. No licence is stated."),
        "ChenBaye/NLPCC_task4/0bf7e6fb2d091a8e058a767a5ccbcee4e237ec3e",
        (
            Download(
                "dataset_process/raw_dataset/corpus.train.txt",
                "9dc246def423fec620596ea3ce770ca2db8dd9c87d258e0f076ceb069dde84e9",
            ),
            Download(
                "dataset_process/raw_dataset/corpus.test.txt",
                "b886f9893c88ed12ae267aa28e6191908dc9c143c94bbecb6931ff12c4a39630",
                "test",
            ),
        ),
    ),
}


def download(corpus: PublicCorpus, file: Download) -> Path:
    """Fetches a file once into the user's cache, and checks its sum. GISNN_MIRROR replaces GitHub's address."""
    import pooch

    url = f"{os.environ.get('GISNN_MIRROR', _HOST).rstrip('/')}/{corpus.origin}/{file.path}"
    folder = user_cache_path("gisnn", False) / corpus.origin.rpartition("/")[2][:12]
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, f"sha256:{file.sha256}", Path(file.path).name, folder))
    except OSError as error:
        raise InputError(
            "{url} could not be downloaded ({cause}). If this machine is offline, save that file on another and "
            "import it here. If GitHub is blocked, set GISNN_MIRROR to a mirror of {host}.",
            url=url,
            cause=type(error).__name__,
            host=_HOST,
        ) from error
    except ValueError as error:
        raise InputError(
            "{url} is not the published file: its checksum differs. Nothing was imported.", url=url
        ) from error
