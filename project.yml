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

workflows:
  all:
    - convert
    - count
    - induce-lda
    - induce-brown
    - induce-topical
    - train-ner
    - evaluate-ner
    - package-ner
    - train-morphology
    - evaluate-morphology
    - package-morphology
    - train-relations
    - evaluate-relations
    - package-relations
    - train-prediction
    - evaluate-prediction
    - package-prediction
    - report
  ner:
    - convert
    - count
    - induce-lda
    - induce-brown
    - induce-topical
    - train-ner
    - evaluate-ner
    - package-ner
    - report
  morphology:
    - convert
    - count
    - induce-lda
    - induce-brown
    - train-morphology
    - evaluate-morphology
    - package-morphology
    - report
  relations:
    - convert
    - count
    - induce-lda
    - induce-brown
    - induce-topical
    - train-relations
    - evaluate-relations
    - package-relations
    - report
  prediction:
    - convert
    - count
    - induce-lda
    - induce-brown
    - induce-topical
    - train-prediction
    - evaluate-prediction
    - package-prediction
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
      - python -m spacy_wordclasses.workflow convert '${vars.data}' '${vars.output}' '${vars.lang}'
    no_skip: true

  - name: count
    help: Tokenize and count the text
    script:
      - python -m spacy_wordclasses.workflow count '${vars.output}'
    deps:
      - "${vars.output}/corpus/text"
    outputs:
      - "${vars.output}/counts"

  - name: induce-lda
    help: Induce LDA classes from neighbours
    script:
      - python -m spacy_wordclasses.workflow induce lda '${vars.output}' '${vars.lda_k}'
    deps:
      - "${vars.output}/counts"
    outputs:
      - "${vars.output}/classes/lda"

  - name: induce-brown
    help: Induce Brown classes
    script:
      - python -m spacy_wordclasses.workflow induce brown '${vars.output}' '${vars.brown_k}'
    deps:
      - "${vars.output}/counts"
    outputs:
      - "${vars.output}/classes/brown"

  - name: induce-topical
    help: Induce LDA classes from topical contexts
    script:
      - python -m spacy_wordclasses.workflow induce topical '${vars.output}' '${vars.topical_k}'
    deps:
      - "${vars.output}/counts"
    outputs:
      - "${vars.output}/classes/topical"

  - name: train-ner
    help: Train the ner pipeline
    script:
      - python -m spacy_wordclasses.workflow train ner '${vars.output}' '${vars.configs}' '${vars.baseline}'
    deps:
      - "${vars.output}/corpus/ner"
      - "${vars.configs}/ner.cfg"
      - "${vars.output}/classes/lda"
      - "${vars.output}/classes/brown"
      - "${vars.output}/classes/topical"
    outputs:
      - "${vars.output}/pipelines/ner"

  - name: evaluate-ner
    help: Score it on the test data
    script:
      - python -m spacy_wordclasses.workflow evaluate ner '${vars.output}'
    deps:
      - "${vars.output}/corpus/ner"
      - "${vars.output}/pipelines/ner"
    outputs:
      - "${vars.output}/metrics/ner.json"

  - name: package-ner
    help: Build its wheel
    script:
      - python -m spacy_wordclasses.workflow package ner '${vars.output}' '${vars.name}' '${vars.version}'
    deps:
      - "${vars.output}/corpus/ner"
      - "${vars.output}/pipelines/ner"
    outputs:
      - "${vars.output}/packages/ner"

  - name: train-morphology
    help: Train the morphology pipeline
    script:
      - python -m spacy_wordclasses.workflow train morphology '${vars.output}' '${vars.configs}' '${vars.baseline}'
    deps:
      - "${vars.output}/corpus/morphology"
      - "${vars.configs}/morphology.cfg"
      - "${vars.output}/classes/lda"
      - "${vars.output}/classes/brown"
    outputs:
      - "${vars.output}/pipelines/morphology"

  - name: evaluate-morphology
    help: Score it on the test data
    script:
      - python -m spacy_wordclasses.workflow evaluate morphology '${vars.output}'
    deps:
      - "${vars.output}/corpus/morphology"
      - "${vars.output}/pipelines/morphology"
    outputs:
      - "${vars.output}/metrics/morphology.json"

  - name: package-morphology
    help: Build its wheel
    script:
      - python -m spacy_wordclasses.workflow package morphology '${vars.output}' '${vars.name}' '${vars.version}'
    deps:
      - "${vars.output}/corpus/morphology"
      - "${vars.output}/pipelines/morphology"
    outputs:
      - "${vars.output}/packages/morphology"

  - name: train-relations
    help: Train the relations pipeline
    script:
      - python -m spacy_wordclasses.workflow train relations '${vars.output}' '${vars.configs}' '${vars.baseline}'
    deps:
      - "${vars.output}/corpus/relations"
      - "${vars.configs}/relations.cfg"
      - "${vars.output}/classes/lda"
      - "${vars.output}/classes/brown"
      - "${vars.output}/classes/topical"
    outputs:
      - "${vars.output}/pipelines/relations"

  - name: evaluate-relations
    help: Score it on the test data
    script:
      - python -m spacy_wordclasses.workflow evaluate relations '${vars.output}'
    deps:
      - "${vars.output}/corpus/relations"
      - "${vars.output}/pipelines/relations"
    outputs:
      - "${vars.output}/metrics/relations.json"

  - name: package-relations
    help: Build its wheel
    script:
      - python -m spacy_wordclasses.workflow package relations '${vars.output}' '${vars.name}' '${vars.version}'
    deps:
      - "${vars.output}/corpus/relations"
      - "${vars.output}/pipelines/relations"
    outputs:
      - "${vars.output}/packages/relations"

  - name: train-prediction
    help: Train the prediction pipeline
    script:
      - python -m spacy_wordclasses.workflow train prediction '${vars.output}' '${vars.configs}' '${vars.baseline}'
    deps:
      - "${vars.output}/corpus/prediction"
      - "${vars.configs}/prediction.cfg"
      - "${vars.output}/classes/lda"
      - "${vars.output}/classes/brown"
      - "${vars.output}/classes/topical"
    outputs:
      - "${vars.output}/pipelines/prediction"

  - name: evaluate-prediction
    help: Score it on the test data
    script:
      - python -m spacy_wordclasses.workflow evaluate prediction '${vars.output}'
    deps:
      - "${vars.output}/corpus/prediction"
      - "${vars.output}/pipelines/prediction"
    outputs:
      - "${vars.output}/metrics/prediction.json"

  - name: package-prediction
    help: Build its wheel
    script:
      - python -m spacy_wordclasses.workflow package prediction '${vars.output}' '${vars.name}' '${vars.version}'
    deps:
      - "${vars.output}/corpus/prediction"
      - "${vars.output}/pipelines/prediction"
    outputs:
      - "${vars.output}/packages/prediction"

  - name: experiments
    help: Rerun the two papers' comparisons
    script:
      - python -m spacy_wordclasses.workflow paper '${vars.output}' '${vars.configs}' '${vars.paper_k}'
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
      - python -m spacy_wordclasses.workflow report '${vars.output}'
    no_skip: true

  - name: download
    help: Download and verify the public English and French data
    script:
      - python -m spacy_wordclasses.workflow download '${vars.output}/data' '${vars.mirror}'
    no_skip: true

  - name: run-public
    help: Run `all` on the downloaded data
    script:
      - python -m spacy project run all . --vars.lang en --vars.data '${vars.output}/data/en' --vars.output '${vars.output}/en'
      - python -m spacy project run all . --vars.lang fr --vars.data '${vars.output}/data/fr' --vars.output '${vars.output}/fr'
    no_skip: true
