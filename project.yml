title: Word classes, and task models that use them
description: >-
  From a data folder to wheels. The folder has one language's text/ (unlabelled) and any of ner/,
  morphology/, relations/ and prediction/. docs/workflow.md describes it.

vars:
  data: assets
  output: output
  lang: en
  configs: configs
  # Numbers of classes. 0 is the default, which suits the size of the text.
  lda_k: 0
  brown_k: 0
  topical_k: 0
  # Also train each task without classes, so that the report shows what they gain.
  baseline: true
  # Wheels are named <lang>_<name>_<task>.
  name: wordclasses
  version: 0.1.0
  # The numbers of classes that the `paper` workflow compares.
  paper_k: 50,100,200,500,1000
  # For `public`: an address that takes the place of "https:/".
  mirror: ""
  # For `public`: a JSON list of [path, address, MD5] to fetch in place of the public data.
  sources: ""

workflows:
  all:
    - convert
    - count
    - induce-lda
    - induce-brown
    - induce-topical
    - build
    - report
  ner:
    - convert
    - count
    - induce-lda
    - induce-brown
    - induce-topical
    - build-ner
    - report
  morphology:
    - convert
    - count
    - induce-lda
    - induce-brown
    - build-morphology
    - report
  relations:
    - convert
    - count
    - induce-lda
    - induce-brown
    - induce-topical
    - build-relations
    - report
  prediction:
    - convert
    - count
    - induce-lda
    - induce-brown
    - induce-topical
    - build-prediction
    - report
  paper:
    - convert
    - count
    - induce-lda
    - induce-brown
    - experiments
    - report
  public:
    - download
    - run-public

commands:
  - name: convert
    help: Convert the labelled files that the data folder has, and list its text
    script:
      - python -m spacy_wordclasses.workflow convert "${vars.data}" "${vars.output}" "${vars.lang}" "${vars.version}"
    no_skip: true

  - name: count
    help: Tokenize and count the text
    script:
      - python -m spacy_wordclasses.workflow count "${vars.output}"
    deps:
      - "${vars.output}/corpus/text"
    outputs:
      - "${vars.output}/counts"

  - name: induce-lda
    help: Induce LDA classes from neighbours
    script:
      - python -m spacy_wordclasses.workflow induce lda "${vars.output}" "${vars.lda_k}"
    deps:
      - "${vars.output}/counts"
    outputs:
      - "${vars.output}/classes/lda"

  - name: induce-brown
    help: Induce Brown classes
    script:
      - python -m spacy_wordclasses.workflow induce brown "${vars.output}" "${vars.brown_k}"
    deps:
      - "${vars.output}/counts"
    outputs:
      - "${vars.output}/classes/brown"

  - name: induce-topical
    help: Induce LDA classes from topical contexts
    script:
      - python -m spacy_wordclasses.workflow induce topical "${vars.output}" "${vars.topical_k}"
    deps:
      - "${vars.output}/counts"
    outputs:
      - "${vars.output}/classes/topical"

  # These keep their own record of what is up to date, so that one task's change retrains no other.
  - name: build
    help: Train, score and package each task's pipeline, and the combined one
    script:
      - python -m spacy_wordclasses.workflow build all "${vars.output}" "${vars.configs}" "${vars.baseline}" "${vars.name}" "${vars.version}"
    no_skip: true

  - name: build-ner
    help: Train, score and package the ner pipeline
    script:
      - python -m spacy_wordclasses.workflow build ner "${vars.output}" "${vars.configs}" "${vars.baseline}" "${vars.name}" "${vars.version}"
    no_skip: true

  - name: build-morphology
    help: Train, score and package the morphology pipeline
    script:
      - python -m spacy_wordclasses.workflow build morphology "${vars.output}" "${vars.configs}" "${vars.baseline}" "${vars.name}" "${vars.version}"
    no_skip: true

  - name: build-relations
    help: Train, score and package the relations pipeline
    script:
      - python -m spacy_wordclasses.workflow build relations "${vars.output}" "${vars.configs}" "${vars.baseline}" "${vars.name}" "${vars.version}"
    no_skip: true

  - name: build-prediction
    help: Train, score and package the prediction pipeline
    script:
      - python -m spacy_wordclasses.workflow build prediction "${vars.output}" "${vars.configs}" "${vars.baseline}" "${vars.name}" "${vars.version}"
    no_skip: true

  - name: experiments
    help: Rerun the two papers' comparisons
    script:
      - python -m spacy_wordclasses.workflow paper "${vars.output}" "${vars.configs}" "${vars.paper_k}"
    deps:
      - "${vars.output}/corpus"
      - "${vars.output}/classes/lda"
      - "${vars.output}/classes/brown"
      - "${vars.configs}/paper"
    outputs:
      - "${vars.output}/paper/results.json"

  - name: report
    help: Write one page of results
    script:
      - python -m spacy_wordclasses.workflow report "${vars.output}"
    no_skip: true

  - name: download
    help: Download and verify the public English and French data
    script:
      - python -m spacy_wordclasses.workflow download "${vars.output}/data" "${vars.mirror}" "${vars.sources}"
    no_skip: true

  - name: run-public
    help: Run `all` on the downloaded data
    script:
      - python -m spacy_wordclasses.workflow public "${vars.output}" "${vars.configs}" "lda_k=${vars.lda_k}" "brown_k=${vars.brown_k}" "topical_k=${vars.topical_k}" "baseline=${vars.baseline}" "name=${vars.name}" "version=${vars.version}"
    no_skip: true
