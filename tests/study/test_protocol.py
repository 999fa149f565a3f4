import pytest

from clinrecon.core.files import bundled
from clinrecon.study.protocol import load_protocol

BUNDLED = sorted(path.stem for path in bundled("protocols").glob("*.yaml"))


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_protocols_pass_their_check_and_survive_their_record(cli, name):
    assert "is valid" in cli("check", name, "--no-estimate").out
    protocol = load_protocol(name)
    assert load_protocol(protocol.model_dump(mode="json")).model_dump() == protocol.model_dump()
    assert repr(load_protocol(protocol.as_given())) == repr(protocol)


def test_init_writes_a_valid_protocol_and_never_overwrites(cli, tmp_path):
    assert cli("init", tmp_path / "knee #2.yaml").status == 0
    assert load_protocol(tmp_path / "knee #2.yaml").name == "knee #2"
    assert cli("init", tmp_path / "knee #2.yaml").status == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"modality": "mr"}, "line 2: modality: there is no modality 'mr'. Did you mean 'mri'?"),
        ({"methods": {"a": {"type": "swin"}}}, "line 16: methods.a.type: there is no method 'swin'. Did you mean"),
        ({"methods": {"a": {"type": "swinmr", "wieghts": "x"}}}, "line 17: methods.a.wieghts: unknown key"),
        ({"methods": {"a": {"type": "swinmr", "weights": "swinmr_small"}}}, "Did you mean 'swinmr-small'?"),
        ({"methods": {"a": {"type": "swinmr", "weights": "brats-unet-small"}}}, "brats_unet weights where swinmr"),
        ({"methods": {"Reference": {"type": "zero_filled"}}}, "reserved"),
        ({"methods": {"a": {"type": "zero_filled", "conditions": ["fats"]}}}, "Did you mean 'fast'?"),
        ({"conditions": {"a": {"mask": "gaussian", "fraction": 0.3}}}, "line 12: conditions.a.mask: there is no mask"),
        ({"conditions": {"a": {"mask": "radial", "fraction": 30}}}, "line 13: conditions.a.fraction cannot be 30"),
        ({"conditions": {"a": {"mask": "radial"}}}, "mask and fraction go together"),
        ({"conditions": {"a": {"mask_file": "none.mat"}}}, "none.mat: the mask file does not exist"),
        ({"measures": ["psnr", "sim"]}, "line 19: measures.1: there is no measure 'sim'. Did you mean 'ssim'?"),
        ({"measures": ["dice"]}, "need a segmenter"),
        ({"measures": ["psnr", "psnr"]}, "measured twice"),
        ({"analysis": {"primary": {"metric": "pnsr"}}}, "Did you mean 'psnr'?"),
        ({"keep_images": ["phantom_01"]}, "Did you mean 'phantom_001'?"),
        ({"format_version": 2}, "format_version"),
    ],
)
def test_a_bad_protocol_is_explained_and_nothing_is_written(cli, protocol, tmp_path, changes, message):
    outcome = cli("run", protocol(**changes), "--out", tmp_path / "run")
    assert (outcome.status, (tmp_path / "run").exists()) == (2, False)
    assert message in outcome.err


def test_data_replaces_phantoms_and_their_number(protocol, brats):
    cohort = load_protocol(protocol(), data=brats).cohort
    assert (cohort.path, cohort.source, cohort.cases) == (brats, None, None)


def test_keys_and_keywords_count_in_any_letter_case(protocol):
    plain = load_protocol(protocol(conditions={"fast": {"mask": "radial", "fraction": 0.3, "phase": "none"}}))
    conditions = {"fast": {"Mask": "Radial", "FRACTION": 0.3, "phase": "None"}}
    methods = {"zero_filled": {"Type": "Zero_Filled"}}
    typed = load_protocol(protocol(modality="MRI", conditions=conditions, methods=methods, measures=["PSNR"]))
    assert typed.model_dump() == plain.model_dump()
