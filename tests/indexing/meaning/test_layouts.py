"""Models as Sentence Transformers saves them, old and new."""

import json
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save_file

from sitebee.indexing.meaning import ENGLISH, ModelUnavailable
from sitebee.indexing.meaning.model import Model
from sitebee.indexing.store import schema
from sitebee.indexing.store.database import Store
from sitebee.settings.options import load_options
from tests.indexing.meaning.conftest import site

TEXT = "How do I Undo my last commit?"
NO_PROMPTS = {"prompts": {"query": "", "document": ""}, "default_prompt_name": None}
WEIGHT = np.sin(np.arange(8 * 384, dtype=np.float32)).reshape(8, 384)


@pytest.fixture
def saved(tmp_path):
    """The English model with other steps around it. `later` has the class and settings of each further module."""

    def save(pooling, later=(), settings=NO_PROMPTS, name="model"):
        (folder := tmp_path / name).mkdir()
        for file in ("config.json", "tokenizer.json", "model.safetensors"):
            (folder / file).symlink_to(Path(huggingface_hub.try_to_load_from_cache(ENGLISH, file)))
        modules = [{"path": "", "type": "sentence_transformers.base.modules.transformer.Transformer"}]
        for number, (kind, config) in enumerate([("Pooling", pooling), *later], 1):
            (own := folder / f"{number}_{kind}").mkdir()
            (own / "config.json").write_text(json.dumps(config))
            save_file({"linear.weight": WEIGHT, "linear.bias": WEIGHT[:, 0].copy()}, own / "model.safetensors")
            modules.append({"path": own.name, "type": f"sentence_transformers.models.{kind}"})
        (folder / "modules.json").write_text(json.dumps(modules))
        (folder / "config_sentence_transformers.json").write_text(json.dumps(settings))
        return str(folder)

    return save


def unit(vector):
    return vector / np.linalg.norm(vector)


# The starts of the vectors that Sentence Transformers 6.3 gives, scaled to length 1.
@pytest.mark.parametrize(
    ("pooling", "start"),
    [
        ({"pooling_mode": "mean"}, [0.0072, -0.0, 0.0075, 0.057]),
        ({"pooling_mode": "cls"}, [0.0169, -0.0302, -0.0044, 0.0279]),
        ({"pooling_mode": "max"}, [0.0296, 0.0518, 0.0365, 0.0704]),
        ({"pooling_mode": "weightedmean"}, [0.0019, 0.0007, 0.0096, 0.0546]),
        ({"pooling_mode": "lasttoken"}, [0.0204, -0.0108, -0.0075, 0.0487]),
        ({"pooling_mode_max_tokens": True, "pooling_mode_mean_tokens": False}, [0.0296, 0.0518, 0.0365, 0.0704]),
        ({"pooling_mode": ["cls", "mean_sqrt_len_tokens"]}, [0.0052, -0.0092, -0.0013, 0.0085]),
    ],
)
def test_the_pooling_follows_the_files(saved, model, pooling, start):
    other = Model(saved(pooling))
    assert other.of_passage(TEXT)[:4] == pytest.approx(start, abs=0.008)
    assert (other.fingerprint == model.fingerprint) == (pooling == {"pooling_mode": "mean"})


def test_a_prompt_can_be_left_out_of_the_pooling_and_a_vector_cut(saved):
    settings = {"prompts": {"query": "Find this: ", "document": "a text: "}, "truncate_dim": 128}
    vector = Model(saved({"include_prompt": False}, settings=settings)).of_query(TEXT)
    assert len(vector) == 128 and vector[:4] == pytest.approx([-0.0195, 0.0263, -0.0088, 0.1274], abs=0.015)


def test_dense_modules_are_run(saved, model):
    dense = Model(saved({}, [("Normalize", {}), ("Dense", {}), ("Normalize", {})]))
    expected = unit(np.tanh(WEIGHT @ model.of_passage(TEXT) + WEIGHT[:, 0]))
    assert dense.of_passage(TEXT) == pytest.approx(expected, abs=1e-5) and dense.fingerprint != model.fingerprint


@pytest.mark.parametrize(
    ("pooling", "later", "cause"),
    [
        ({"pooling_mode": "median"}, [], "median"),
        ({}, [("LayerNorm", {})], "LayerNorm"),
        ({}, [("Dense", {"activation_function": "torch.nn.modules.activation.GELU"})], "Dense"),
        ({}, [("Dense", {"use_residual": True})], "Dense"),
    ],
)
def test_a_model_with_a_step_that_we_cannot_take_is_refused(saved, pooling, later, cause):
    with pytest.raises(ModelUnavailable, match=cause):
        Model(saved(pooling, later))


@pytest.mark.parametrize(
    ("name", "card", "settings", "prompts"),
    [
        ("e5-small-v2", "", NO_PROMPTS, ("query: ", "passage: ")),
        ("mine", "---\nmodel-index:\n- name: e5-small-v2\n", NO_PROMPTS, ("query: ", "passage: ")),
        ("E5_base", "", {"prompts": {"query": "q ", "document": "", "corpus": "c "}}, ("q ", "c ")),
        ("base5", "Better than e5-small.", NO_PROMPTS, ("", "")),
        ("mine", "", {"prompts": {"query": "", "task": "t "}, "default_prompt_name": "task"}, ("t ", "t ")),
    ],
)
def test_prompts_follow_the_files_and_e5_keeps_its_own(saved, model, name, card, settings, prompts):
    folder = saved({}, settings=settings, name=name)
    Path(folder, "README.md").write_text(card)
    other = Model(folder)
    assert other.of_query(TEXT) == pytest.approx(model.of_query(prompts[0] + TEXT))
    assert other.of_passage(TEXT) == pytest.approx(model.of_passage(prompts[1] + TEXT))


def test_the_default_model_keeps_the_fingerprint_that_stored_vectors_have(model):
    assert model.fingerprint == 5712526469911355418


def test_vectors_from_another_reading_of_a_model_are_never_searched_and_are_replaced(sitebee, saved, monkeypatch):
    monkeypatch.setenv("SITEBEE_MODEL", folder := saved({"pooling_mode": "mean"}))
    sitebee.index(site())
    Path(folder, "1_Pooling", "config.json").write_text('{"pooling_mode": "weightedmean"}')
    assert sitebee.found("automobile maintenance") == []
    sitebee.index({"dogs.html": "<title>Cats</title><p>Kittens purr."})
    with Store(load_options(data=str(sitebee.data))) as store, store.read() as db:
        fingerprints = [row.fingerprint for row in db.execute(schema.vectors.select())]
    assert fingerprints == [Model(folder).fingerprint] * len(site())
    assert sitebee.found("automobile maintenance") == ["cars.html"]
