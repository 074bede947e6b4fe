"""GraphML in and out, in the layout of LightRAG, ArtRAG and nano-graphrag."""

import io
import json
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from morelli.collection import Collection, Document, Mention, Passage, Relation
from morelli.errors import InputError, first_line
from morelli.files import write_atomically
from morelli.hashing import digest
from morelli.ingest import split_passages
from morelli.knowledge.graph.derivation import graph_of, refresh_graph
from morelli.knowledge.graph.extraction import GraphReport
from morelli.knowledge.graph.rules import OTHER
from morelli.text.decoding import read_text
from morelli.text.names import name_key

SEPARATOR = "<SEP>"
CHUNKS = "kv_store_text_chunks.json"
WEIGHT = 2.5  # an imported description outranks all but a document's own definition
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def import_graph(collection: Collection, path: str | Path) -> GraphReport:
    """Add a GraphML file as one document, with its source chunks if they lie beside it.

    An entity or relation whose chunks are missing rests on its own description, and is cited to
    the graph file. Importing again replaces the first import, and `remove` takes it out.
    """
    path = Path(path).expanduser()
    graph = read_graph(path)
    chunk_file = next((f for f in (_chunk_file(path), path.with_name(CHUNKS)) if f.is_file()), None)
    supports = _Supports(_read_chunks(chunk_file) if chunk_file else {})
    keys = {node: name_key(_unquoted(node)) for node in graph}
    mentions, relations = [], []
    for node, data in graph.nodes(data=True):
        name = _unquoted(data.get("name", node))
        kind = _unquoted(data.get("entity_type", "")).casefold() or OTHER
        about = _parts(data.get("description"))
        for index in supports.of(data, [name], " ".join(about) or name):
            mentions.append(Mention(keys[node], index, name, kind, (about or [name])[0], WEIGHT))
    for head, tail, data in graph.edges(data=True):
        names, kind = [_unquoted(head), _unquoted(tail)], ", ".join(_parts(data.get("keywords")))
        about = _parts(data.get("description")) or [" is related to ".join(names)]
        for index in supports.of(data, names, " ".join(about)) if keys[head] != keys[tail] else []:
            relations.append(
                Relation(keys[head], keys[tail], index, kind or "related to", about[0])
            )

    where = path.resolve()
    content = digest(path.read_bytes(), [passage.text for passage in supports.passages])
    document = Document(
        collection.documents.free_name(where, content), str(where), path.stem, content
    )
    replaced = collection.documents.get(document.source)
    with collection.database.transaction():
        if replaced and replaced.digest != content:
            collection.mark_unswept()
        ids = collection.documents.put(document, supports.passages)
        collection.graph.put(
            "import",
            [mention._replace(passage=ids[mention.passage]) for mention in mentions],
            [relation._replace(passage=ids[relation.passage]) for relation in relations],
            passages=ids,
        )
    refresh_graph(collection)
    collection.sweep()
    return GraphReport(*collection.graph.size(), read=len(ids))


def export_graph(collection: Collection, path: str | Path) -> GraphReport:
    """Write the graph, and its supporting passages beside it as `NAME.chunks.json`."""
    import networkx

    path = Path(path).expanduser()
    collection.protect(path, _chunk_file(path))
    if _chunk_file(path).exists() and not path.exists():
        raise InputError(f"{_chunk_file(path)} would be overwritten. Give the graph another name.")
    stored = graph_of(collection)
    entities = stored.entities()
    namesakes = defaultdict(list)
    for key, entity in entities.items():
        namesakes[name_key(entity.name)].append(key)
    nodes = {
        key: _xml(e.name if namesakes[name_key(e.name)] == [key] else f"{e.name} ({key})")
        for key, e in entities.items()
    }
    supports, edges = defaultdict(list), defaultdict(list)
    for mention in stored.mentions():
        supports[mention.entity].append(mention.passage)
    for relation in stored.relations():
        if relation.head in nodes and relation.tail in nodes:
            edges[frozenset((relation.head, relation.tail))].append(relation)

    graph = networkx.Graph()
    for key, entity in entities.items():
        graph.add_node(
            nodes[key],
            entity_id=nodes[key],
            name=_xml(entity.name),
            entity_type=_xml(entity.type),
            description=_xml(entity.description),
            source_id=_joined(f"chunk-{passage}" for passage in supports[key]),
        )
    for group in edges.values():
        graph.add_edge(
            nodes[group[0].head],
            nodes[group[0].tail],
            weight=float(len(group)),
            description=_joined(relation.description for relation in group),
            keywords=_joined(relation.kind for relation in group),
            source_id=_joined(f"chunk-{relation.passage}" for relation in group),
        )
    used = collection.passages.get({passage for group in supports.values() for passage in group})
    chunks = {
        f"chunk-{n}": {
            "content": p.text,
            "file_path": p.source,
            "about_one_work": bool(p.item or p.is_particular),
        }
        for n, p in used.items()
    }
    buffer = io.BytesIO()
    networkx.write_graphml(graph, buffer)
    write_atomically(path, buffer.getvalue())
    write_atomically(_chunk_file(path), json.dumps(chunks, ensure_ascii=False).encode())
    return GraphReport(len(graph), graph.number_of_edges())


class _Supports:
    """The passages of an imported graph, and which of them bear out a node or an edge."""

    def __init__(self, chunks: dict[str, tuple[str, str, bool]]) -> None:
        self.passages: list[Passage] = []
        self._by_chunk: dict[str, dict[int, str]] = {}
        for chunk, (title, content, particular) in chunks.items():
            split = split_passages(content, title)
            if particular:  # cut off from its work, it must not be quoted as if it were general
                split = [replace(passage, navigation=True) for passage in split]
            self._by_chunk[chunk] = {
                n: f" {name_key(passage.text)} "
                for n, passage in enumerate(split, start=len(self.passages))
            }
            self.passages += split

    def of(self, data: dict[str, Any], names: list[str], description: str) -> list[int]:
        keys = [f" {name_key(name)} " for name in names]
        indices = []
        for chunk in _parts(data.get("source_id")):
            # A chunk is many passages; take the first that names the most.
            if words := self._by_chunk.get(chunk):
                hits = {
                    n: (sum(key in text for key in keys), not self.passages[n].navigation)
                    for n, text in words.items()
                }
                indices.append(max(hits, key=hits.__getitem__))
        if not indices:
            indices = [len(self.passages)]
            self.passages.append(Passage(description, " – ".join(names)))
        return indices


def read_graph(path: Path) -> Any:
    import networkx

    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    try:
        graph = networkx.read_graphml(path)
    except Exception as error:  # XML, GraphML and value errors have no common base
        raise InputError(f"{path}: cannot be read as GraphML ({first_line(error)}).") from error
    if not graph:
        raise InputError(f"{path}: the graph has no nodes.")
    return graph


def _read_chunks(path: Path) -> dict[str, tuple[str, str, bool]]:
    try:
        return {
            key: (
                _title(chunk.get("file_path")),
                chunk["content"].lstrip("\ufeff"),
                bool(chunk.get("about_one_work")),
            )
            for key, chunk in json.loads(read_text(path)).items()
        }
    except (ValueError, AttributeError, KeyError, TypeError) as error:
        raise InputError(
            f"{path}: expected a JSON object of chunks, each with `content` ({first_line(error)})."
        ) from error


def _title(file: str | None) -> str:
    return Path(file).stem if file and file != "unknown_source" else "Imported graph"


def _chunk_file(graph: Path) -> Path:
    return graph.with_name(f"{graph.stem}.chunks.json")


def _parts(value: object) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_unquoted, str(value or "").split(SEPARATOR)))))


def _unquoted(value: object) -> str:
    return str(value).strip().strip('"').strip()


def _joined(values: Any) -> str:
    return _xml(SEPARATOR.join(dict.fromkeys(values)))


def _xml(text: str) -> str:
    return _NOT_XML.sub(" ", text)
