"""Memory over a million short documents under `nlp.memory_zone()`, each with a new word.

python -m benchmarks.memory PIPELINE
"""

import sys

import psutil
import spacy

from benchmarks.timing import print_row

ZONES, DOCS_A_ZONE = 200, 5000


def main() -> None:
    nlp = spacy.load(sys.argv[1])
    print_row("Documents", "Resident MB")
    for zone in range(1, ZONES + 1):
        with nlp.memory_zone():
            for doc in nlp.pipe(f"In Z{zone}x{number}" for number in range(DOCS_A_ZONE)):
                assert doc[1]._.lda_classes == []
        if zone % (ZONES // 5) == 0:
            print_row(f"{zone * DOCS_A_ZONE:,}", psutil.Process().memory_info().rss / 1e6)


if __name__ == "__main__":
    main()
