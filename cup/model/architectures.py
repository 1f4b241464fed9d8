"""Where each supported family of encoders keeps its layers and their parts."""

from dataclasses import dataclass

from cup.errors import CupError


@dataclass(frozen=True)
class Architecture:
    layers: str
    query: str
    key: str
    value: str
    attention_output: str
    attention_norm: str
    expand: str = "intermediate.dense"
    activation: str = "intermediate.intermediate_act_fn"
    contract: str = "output.dense"
    output_norm: str = "output.LayerNorm"


BERT = Architecture(
    layers="encoder.layer",
    query="attention.self.query",
    key="attention.self.key",
    value="attention.self.value",
    attention_output="attention.output.dense",
    attention_norm="attention.output.LayerNorm",
)

ARCHITECTURES = {
    "bert": BERT,
    "roberta": BERT,
    "xlm-roberta": BERT,
    "mpnet": Architecture(
        layers="encoder.layer",
        query="attention.attn.q",
        key="attention.attn.k",
        value="attention.attn.v",
        attention_output="attention.attn.o",
        attention_norm="attention.LayerNorm",
    ),
    "distilbert": Architecture(
        layers="transformer.layer",
        query="attention.q_lin",
        key="attention.k_lin",
        value="attention.v_lin",
        attention_output="attention.out_lin",
        attention_norm="sa_layer_norm",
        expand="ffn.lin1",
        activation="ffn.activation",
        contract="ffn.lin2",
        output_norm="output_layer_norm",
    ),
}


def architecture_of(model_type: str) -> Architecture:
    if model_type not in ARCHITECTURES:
        raise CupError(f"A {model_type!r} model cannot be the encoder. Use one of: {', '.join(ARCHITECTURES)}.")
    return ARCHITECTURES[model_type]
