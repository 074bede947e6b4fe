import pytest
import torch
import transformers as hf

from morelli.models.deberta import keep_position_projections


@pytest.mark.parametrize("shares_projections", [True, False])
@torch.no_grad()
def test_scores_stay_the_same_and_the_positions_are_projected_once(shares_projections):
    torch.manual_seed(0)
    config = hf.DebertaV2Config(
        vocab_size=50,
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.3,
        relative_attention=True,
        position_buckets=8,
        pos_att_type=["p2c", "c2p"],
        norm_rel_ebd="layer_norm",
        share_att_key=shares_projections,
    )
    model, lengths = hf.DebertaV2Model(config).eval(), []
    texts = [torch.randint(50, shape) for shape in ((1, 5), (1, 16), (2, 30))]  # 16 as the table
    expected = [model(text).last_hidden_state for text in texts]
    projection = model.encoder.layer[0].attention.self.key_proj
    projection.register_forward_hook(lambda _, inputs, output: lengths.append(output.shape[1]))

    keep_position_projections(model.encoder)
    for text, states in zip(texts, expected, strict=True):
        assert torch.equal(model(text).last_hidden_state, states)
    assert lengths == ([5, 16, 16, 30] if shares_projections else [5, 16, 30])
