"""Tiny random models, saved to folders as real ones are, with a byte-level tokenizer."""

import json

import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

SPECIAL = [
    "<s>",
    "<end_of_utterance>",
    "<image>",
    "<fake_token_around_image>",
    "<global-img>",
    "<|vision_start|>",
    "<|vision_end|>",
    "<|video_pad|>",
]
# What the processors of Gemma 3 and InternVL look up on their tokenizers.
NAMED = {
    "image_token": "<image>",
    "boi_token": "<|vision_start|>",
    "eoi_token": "<|vision_end|>",
    "start_image_token": "<|vision_start|>",
    "end_image_token": "<|vision_end|>",
    "context_image_token": "<image>",
    "video_token": "<|video_pad|>",
}
VISION = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}


def template(image):
    return (
        "<s>{% for m in messages %}{{ m.role }}: {% for p in m.content %}"
        "{% if p.type == 'image' %}" + image + "{% else %}{{ p.text }}{% endif %}"
        "{% endfor %}<end_of_utterance>{% endfor %}"
        "{% if add_generation_prompt %}assistant:{% endif %}"
    )


def tokenizer(**options):
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({c: n for n, c in enumerate(alphabet)}, []))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(SPECIAL)
    end = "<end_of_utterance>"
    return hf.TokenizersBackend(
        tokenizer_object=core, bos_token="<s>", eos_token=end, pad_token=end, **options
    )


def save_processor(folder, name, images, image, **settings):
    """As the hub has it, with the settings of a video processor where the real one has those."""
    images.save_pretrained(folder)
    tokenizer(extra_special_tokens=NAMED).save_pretrained(folder)
    (folder / "chat_template.jinja").write_text(template(image))
    settings["processor_class"] = f"{name}Processor"
    (folder / "processor_config.json").write_text(json.dumps(settings))
    if name != "Gemma3":
        video = {"video_processor_type": f"{name}VideoProcessor"}
        (folder / "video_preprocessor_config.json").write_text(json.dumps(video))


def smolvlm(folder, text, token):
    sizes = {"max_image_size": {"longest_edge": 64}, "size": {"longest_edge": 128}}
    images = hf.SmolVLMImageProcessorPil(**sizes)
    save_processor(folder, "SmolVLM", images, "<image>", image_seq_len=16)
    return hf.SmolVLMConfig(
        text_config=text | {"model_type": "llama"},
        vision_config=VISION | {"image_size": 64, "patch_size": 8},
        scale_factor=2,
        pad_token_id=None,
        image_token_id=token("<image>"),
    )


def qwen3_vl(folder, text, token):
    images = hf.Qwen2VLImageProcessorPil(patch_size=16)
    save_processor(folder, "Qwen3VL", images, "<|vision_start|><image><|vision_end|>")
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [4, 2, 2]}
    vision = {"depth": 2, "num_heads": 2, "hidden_size": 32, "intermediate_size": 32}
    vision |= {"out_hidden_size": 64, "num_position_embeddings": 16}
    return hf.Qwen3VLConfig(
        text_config=text | {"head_dim": 16, "rope_parameters": rope},
        vision_config=vision | {"deepstack_visual_indexes": [0]},
        image_token_id=token("<image>"),
        video_token_id=token("<|video_pad|>"),
        vision_start_token_id=token("<|vision_start|>"),
        vision_end_token_id=token("<|vision_end|>"),
    )


def gemma3(folder, text, token):
    images = hf.Gemma3ImageProcessorPil(size={"height": 32, "width": 32})
    save_processor(folder, "Gemma3", images, "<|vision_start|>", image_seq_length=4)
    windows = {"sliding_window": 64, "layer_types": ["sliding_attention", "full_attention"]}
    return hf.Gemma3Config(
        text_config=text | windows | {"head_dim": 16, "query_pre_attn_scalar": 16},
        vision_config=VISION | {"image_size": 32, "patch_size": 8, "vision_use_head": False},
        mm_tokens_per_image=4,
        image_token_index=token("<image>"),
        boi_token_index=token("<|vision_start|>"),
        eoi_token_index=token("<|vision_end|>"),
    )


def internvl(folder, text, token):
    images = hf.GotOcr2ImageProcessorPil(size={"height": 32, "width": 32}, max_patches=2)
    save_processor(folder, "InternVL", images, "<image>", image_seq_length=4)
    return hf.InternVLConfig(
        text_config=text | {"model_type": "qwen2"},
        vision_config=VISION | {"image_size": [32, 32], "patch_size": [8, 8]},
        image_seq_length=4,
        image_token_id=token("<image>"),
    )


RECENT = {make.__name__: make for make in (smolvlm, qwen3_vl, gemma3, internvl)}


def save_vlm(architecture, folder):
    words = tokenizer()
    token = words.convert_tokens_to_ids
    text = {
        "vocab_size": 272,  # wider than the tokenizer, as real heads often are
        "hidden_size": 64,
        "intermediate_size": 96,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 4096,
        "initializer_range": 0.15,  # large enough for positions and masks to matter
        "bos_token_id": token("<s>"),
        "eos_token_id": token("<end_of_utterance>"),
        "pad_token_id": None,
    }
    common = {"image_token_id": token("<image>")}
    chat = template("<image>")
    if architecture == "idefics3":
        vision = VISION | {"image_size": 64, "patch_size": 8}
        config = hf.Idefics3Config(
            text_config=text | {"model_type": "llama"},
            vision_config=vision,
            scale_factor=2,
            pad_token_id=None,
            **common,
        )
        images = hf.Idefics3ImageProcessorPil(
            max_image_size={"longest_edge": 64}, size={"longest_edge": 128}
        )
        hf.Idefics3Processor(images, words, 16, chat_template=chat).save_pretrained(folder)
    elif architecture in RECENT:
        config = RECENT[architecture](folder, text, token)
    elif architecture.startswith("llava"):
        parts = {
            "text_config": text | {"model_type": "llama"},
            "vision_config": VISION
            | {"model_type": "clip_vision_model", "image_size": 32, "patch_size": 8},
            "image_token_index": token("<image>"),
        }
        sizes = {"size": {"shortest_edge": 32}, "crop_size": {"height": 32, "width": 32}}
        if architecture == "llava_next":
            grids = {"image_grid_pinpoints": [[32, 64], [64, 32]]}
            config, kind = hf.LlavaNextConfig(**parts, **grids), hf.LlavaNextProcessor
            images = hf.LlavaNextImageProcessorPil(**sizes, **grids)
        else:
            config, kind = hf.LlavaConfig(**parts), hf.LlavaProcessor
            images = hf.CLIPImageProcessorPil(**sizes)
        kind(
            images, words, 8, "default", chat_template=chat, num_additional_image_tokens=1
        ).save_pretrained(folder)
    else:
        rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
        common |= {
            "text_config": text | {"rope_parameters": rope},
            "video_token_id": token("<|video_pad|>"),
            "vision_start_token_id": token("<|vision_start|>"),
            "vision_end_token_id": token("<|vision_end|>"),
        }
        vision = {"depth": 2, "num_heads": 2}
        if architecture == "qwen2_vl":
            vision |= {"embed_dim": 32, "hidden_size": 64}
            config = hf.Qwen2VLConfig(vision_config=vision, **common)
        else:
            vision |= {"hidden_size": 32, "intermediate_size": 32, "out_hidden_size": 64}
            vision["fullatt_block_indexes"] = [1]
            config = hf.Qwen2_5_VLConfig(vision_config=vision, **common)
        hf.Qwen2VLImageProcessorPil().save_pretrained(folder)
        words.save_pretrained(folder)
        chat = template("<|vision_start|><image><|vision_end|>")
        (folder / "chat_template.json").write_text(json.dumps({"chat_template": chat}))
    torch.manual_seed(0)
    model = hf.AutoModelForImageTextToText.from_config(config)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if name.endswith("bias"):
                weight.normal_(std=0.1)
            elif "lm_head" in name or "connector" in name or "projector" in name:
                weight.normal_(std=0.15)
    model.save_pretrained(folder)
    return folder


def save_clip(folder, seed=0):
    words = tokenizer()
    text = VISION | {"vocab_size": 272, "bos_token_id": 256, "eos_token_id": 257}
    vision = VISION | {"image_size": 32, "patch_size": 8}
    torch.manual_seed(seed)
    config = hf.CLIPConfig(text_config=text, vision_config=vision, projection_dim=16)
    hf.CLIPModel(config).save_pretrained(folder)
    sizes = {"size": {"shortest_edge": 32}, "crop_size": {"height": 32, "width": 32}}
    hf.CLIPImageProcessorPil(**sizes).save_pretrained(folder)
    words.save_pretrained(folder)
    return folder


def save_resnet(folder):
    torch.manual_seed(0)
    sizes = {"embedding_size": 8, "hidden_sizes": [8, 16, 16, 16], "depths": [1, 1, 1, 1]}
    hf.ResNetModel(hf.ResNetConfig(layer_type="basic", **sizes)).save_pretrained(folder)
    return folder


def save_bert(folder, seed=0):
    torch.manual_seed(seed)
    hf.BertModel(hf.BertConfig(vocab_size=272, **VISION)).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return folder


def save_checker(folder):
    torch.manual_seed(0)
    labels = dict(enumerate(["entailment", "neutral", "contradiction"]))
    config = hf.BertConfig(vocab_size=272, id2label=labels, **VISION)
    hf.BertForSequenceClassification(config).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return folder
