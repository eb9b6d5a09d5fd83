"""Models of the kinds that the default one is not."""

import io
import subprocess
from pathlib import Path

import numpy
from gguf import GGUFReader, GGUFValueType, GGUFWriter, TokenType
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

DOCS = Path(__file__).parents[2] / "docs"


def quantised(model, kind, path):
    subprocess.run(["llama-quantize", "--allow-requantize", model, path, kind, "1"], capture_output=True, check=True)
    return path


def with_rope_factors(model, path):
    """The same weights, with the tensor by which Llama 3 slows its rotations."""
    source = GGUFReader(model)
    writer = GGUFWriter(path, "llama")
    for name, field in source.fields.items():
        if name.startswith(("llama.", "tokenizer.")):
            writer.add_key_value(name, field.contents(), *field.types[:1], sub_type=item_type(field))
    for tensor in source.tensors:
        writer.add_tensor(tensor.name, tensor.data, raw_dtype=tensor.tensor_type)
    writer.add_tensor("rope_freqs.weight", numpy.linspace(1, 8, 32, dtype=numpy.float32))
    return finish(writer, path)


def item_type(field):
    return field.types[-1] if field.types[0] == GGUFValueType.ARRAY else None


def with_pre_tokenizer(model, name, path):
    """The same vocabulary behind other rules for words."""
    fields = GGUFReader(model).fields
    tokens, types, merges = (fields[f"tokenizer.ggml.{key}"].contents() for key in ["tokens", "token_type", "merges"])
    writer = tiny(path, "gpt2", tokens, types)
    writer.add_tokenizer_pre(name)
    writer.add_token_merges(merges)
    return finish(writer, path)


def with_sentence_piece(path):
    """Trains a tokenizer as Llama 2's was, on this project's manual. Gives the model and the tokenizer."""
    trained = io.BytesIO()
    SentencePieceTrainer.train(
        input=sorted(map(str, DOCS.rglob("*.md"))),
        model_writer=trained,
        model_type="bpe",
        vocab_size=2000,
        byte_fallback=True,
        split_digits=True,
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        allow_whitespace_only_pieces=True,
        minloglevel=2,
    )
    pieces = SentencePieceProcessor(model_proto=trained.getvalue())
    ids = range(pieces.vocab_size())
    kinds = {TokenType.UNKNOWN: pieces.is_unknown, TokenType.CONTROL: pieces.is_control, TokenType.BYTE: pieces.is_byte}
    types = [next((kind for kind, test in kinds.items() if test(id)), TokenType.NORMAL) for id in ids]
    writer = tiny(path, "llama", [pieces.id_to_piece(id) for id in ids], types)
    writer.add_token_scores([pieces.get_score(id) for id in ids])
    writer.add_chat_template("[INST] {{ messages[0].content }} [/INST]")
    return finish(writer, path), pieces


def tiny(path, tokenizer, tokens, types):
    """One narrow layer of random weights around a vocabulary."""
    writer = GGUFWriter(path, "llama")
    random = numpy.random.default_rng(1)
    width = 64
    writer.add_context_length(4096)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(width)
    writer.add_block_count(1)
    writer.add_head_count(2)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model(tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([int(kind) for kind in types])
    writer.add_bos_token_id(1)
    writer.add_eos_token_id(2)
    parts = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]
    for name, rows in [("token_embd", len(tokens)), *((f"blk.0.{part}", width) for part in parts)]:
        writer.add_tensor(f"{name}.weight", random.normal(0, 0.2, (rows, width)).astype(numpy.float16))
    for name in ["blk.0.attn_norm", "blk.0.ffn_norm", "output_norm"]:
        writer.add_tensor(f"{name}.weight", numpy.ones(width, numpy.float32))
    return writer


def finish(writer, path):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
