import pytest

from db.data import intents
from db.labelling.settings import Settings, save_settings
from tests.browser.labelling import LabellingPage
from tests.labelling.seat import add_unlabelled
from tests.labelling.spoken import add_spoken


@pytest.fixture
def server(dataset, serve):
    return serve()


@pytest.fixture
def dataset(store):
    made = add_unlabelled(store, 250)
    save_settings(made, Settings(retrain_every=0))
    for name in "abc":
        intents.add(made, name)
    return made


@pytest.fixture
def open_queue(server, dataset, new_page):
    return lambda query="queue=order": LabellingPage(new_page(), server.url, f"dataset={dataset.name}&{query}")


@pytest.fixture
def spoken(trained):
    made = add_spoken(trained.store)
    save_settings(made, Settings(retrain_every=0))
    return made


@pytest.fixture
def listening_page(new_page):
    """Gives a page that must end without a script's error.

    It notes in `played` each Audio that is started, and in `loaded` the length of each that is ready.
    """
    page, errors = new_page(), []
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.add_init_script("""
      Object.assign(window, { played: [], loaded: [] });
      window.Audio = class extends Audio {
        constructor(address) {
          super(address);
          this.addEventListener("loadedmetadata", () => loaded.push(this.duration));
        }
      };
      const { play } = HTMLMediaElement.prototype;
      HTMLMediaElement.prototype.play = function () {
        return play.call(this).then(() => played.push(this));
      };""")
    yield page
    assert errors == []
