from spacy_wordclasses.cli import main

if __name__ == "__main__":
    main()
