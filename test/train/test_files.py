"""What a model file keeps of the weights."""

import torch
from safetensors.torch import load_file
from train.files import write_model
from train.network.detector import Detectors
from train.network.model import Model
from train.recipe_files import load_recipe
from train.start import inheritance


def test_only_trained_kernels_are_rounded_and_carried_ones_keep_their_type(tiny, tmp_path):
    recipe = tiny(name="default")
    model = Model(recipe.model, recipe.widths).requires_grad_(False)
    detectors = Detectors(model.feature_extractor.channels, recipe.widths, ("proposer",))
    write_model(
        model, tmp_path / "first", detectors, "proposer", half=load_recipe("default", []).half
    )
    first = load_file(tmp_path / "first")
    assert first["proposer.predict.weight"].dtype == torch.float16
    assert first["proposer.predict.bias"].dtype == torch.float32
    for name, value in model.state_dict().items():
        assert not value.is_floating_point() or torch.equal(first[name].float(), value), name

    inherited = inheritance(tmp_path / "first", True, True)
    write_model(model, tmp_path / "second", inherited=inherited, half=True)
    torch.testing.assert_close(load_file(tmp_path / "second"), first, rtol=0, atol=0)
