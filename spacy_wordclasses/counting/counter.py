"""The counting code with its settings."""

from collections.abc import Iterable
from dataclasses import dataclass

from spacy_wordclasses.counting.stream import TopicalWords, count_stream
from spacy_wordclasses.counting.word_ids import WordStream
from spacy_wordclasses.formats.unlabelled import Block, file_blocks
from spacy_wordclasses.induction.counts import CountTable
from spacy_wordclasses.storage.inputs import Shard
from spacy_wordclasses.support import limits


@dataclass(frozen=True)
class Counter:
    """The counting code and its settings. A cluster's workers run it too."""

    lang: str | None
    topical: bool | TopicalWords
    windows: bool
    min_count: int | None
    threads: int
    memory: float | None

    def blocks(self, blocks: Iterable[Block]) -> CountTable:
        memory = limits.memory_bytes(self.memory)
        stream = WordStream(self.lang, threads=self.threads, memory=memory)
        table = count_stream(
            stream.ids(blocks),
            stream.words,
            topical=self.topical,
            windows=self.windows,
            min_count=self.min_count,
            threads=self.threads,
            memory=memory,
        )
        table.lang = self.lang if stream.tokenized else None
        return table

    def shard(self, shard: Shard) -> CountTable:
        return self.blocks(file_blocks(shard, lambda size: None))
