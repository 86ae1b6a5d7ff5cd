import sys

from tests.translations import catalog, source

sentences = source.sentences()
for path in catalog.PATHS:
    catalog.update(path, sentences)
left = [problem for path in catalog.PATHS for problem in catalog.problems(path, sentences)]
print("\n".join(left) or f"All {len(sentences)} sentences are translated.")
sys.exit(bool(left))
