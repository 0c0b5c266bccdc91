import monai_uda
from monai_uda.guard import find_collapse
from monai_uda.methods import Method
from tests.test_methods import toy_set, trained
from tests.test_train import at_step, metadata

SHORT = {"epochs": 1, "epoch_length": 2, "batch_size": 2}


def test_a_collapse_is_told_from_a_healthy_model():
    network = trained(Method()).trained
    assert find_collapse(network, toy_set(), toy_set(labelled=False)) is None
    assert "it marks" in find_collapse(network, toy_set(), toy_set(offset=3, gain=0.3, labelled=False))


def test_train_saves_a_collapsed_model_and_says_so(vessel_set, tmp_path, monkeypatch, caplog):
    at_step(monkeypatch, 1, lambda trainer: trainer.network.head.bias.data.fill_(-50))
    bundle = monai_uda.train("vessels", vessel_set, tmp_path, target=vessel_set, method="transnorm", **SHORT)
    assert metadata(bundle)["training"]["collapsed"]
    assert "looks collapsed" in caplog.text
