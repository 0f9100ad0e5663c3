"""The class models: look-up, inference from context, saving and other tools' formats."""
